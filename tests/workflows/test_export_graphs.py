"""Every architecture and transform gives the same probabilities in onnxruntime as in torch."""

from unittest.mock import Mock

import numpy as np
import onnx
import pytest
import torch
import yaml

from sigsift.card import Card
from sigsift.cli.main import CONF
from sigsift.errors import UserError
from sigsift.models.architecture import Architecture
from sigsift.models.classifier import Classifier, Task
from sigsift.models.pet_cgdnn import PetCgdnn
from sigsift.models.resnet import McResNet
from sigsift.models.routed import RoutedClassifier
from sigsift.models.siftnet import SiftNet
from sigsift.runtime.bundle import open_session
from sigsift.transforms.stages import Fitted
from sigsift.transforms.transform import Transform
from sigsift.workflows import graph
from sigsift.workflows.export import answers, compare
from sigsift.workflows.graph import Calibrated, write_graph

CARD = Card("test", sample_rate_hz=10e6, center_hz=2426.5e6)
LENGTH = 16


def options(group):
    paths = sorted((CONF / group).glob("*.yaml"))
    return [pytest.param(yaml.safe_load(path.read_text()), id=path.stem) for path in paths]


class Dense(Classifier):
    def __init__(self, task):
        super().__init__(task)
        self.network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(2 * self.length, 3))


def frames_of(count, length=LENGTH):
    rng = np.random.default_rng(count)
    return (rng.normal(size=(count, 2, length)) * 10 ** rng.uniform(-6, 4, (count, 1, 1))).astype("f4")


def built(architecture, transform, card=CARD, length=LENGTH):
    """An untrained model, scaled so that its answers depend strongly on the frame."""
    model = architecture.build(Task(card, ("a", "b", "c"), length, transform)).eval()
    frames = inputs = torch.from_numpy(frames_of(64, length))
    with torch.no_grad():
        for stage in model.front:
            if isinstance(stage, Fitted):
                stage.fit(inputs)
            inputs = stage(inputs)
        model.head.weight /= model(frames).std(0).mean()
        model.head.bias -= model(frames).mean(0)
    return model


def assert_same(model, path):
    calibrated = Calibrated(RoutedClassifier({"only": model}, {0.0: ("only",)}, None), 1.3)
    write_graph(calibrated, path)
    session = open_session(path)
    for count in (1, 21):
        frames = frames_of(count, model.task.length)
        frames[1:2] = 0
        frames[2:3, 1] = 0  # a phase of exactly 0 or π
        expected, [found] = answers(calibrated, frames), session.run(None, {"frames": frames})
        tied = (
            [1, 2] if count > 1 and model.task.transform.magnitude else []
        )  # equal magnitudes have no order
        np.testing.assert_allclose(np.delete(found, tied, 0), np.delete(expected, tied, 0), atol=5e-4)
        assert np.isfinite(found).all()
    assert len(set(expected.argmax(1))) > 1


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("saved", options("model"))
def test_an_architecture_exports(saved, tmp_path):
    assert_same(built(Architecture.from_json(saved), Transform()), tmp_path / "model.onnx")


@pytest.mark.parametrize("saved", options("transform"))
def test_a_transform_exports(saved, tmp_path):
    card = Card("test", domain="frequency", sample_rate_hz=10e6, center_hz=2426.5e6)
    assert_same(built(Architecture(Dense), Transform(**saved), card, 32), tmp_path / "model.onnx")


@pytest.mark.parametrize("length", [257, 1024])
def test_the_spectrum_of_a_long_frame_exports(length, tmp_path):
    both_ways = Architecture(SiftNet, widths=[4], depth=0)
    assert_same(built(both_ways, Transform(domain="frequency"), length=length), tmp_path / "model.onnx")


def test_the_graph_routes_by_the_estimate_unless_it_is_given_an_snr(tmp_path):
    members = {key: built(Architecture(Dense), Transform()) for key in "wxyz"}
    estimator = members.pop("w")
    routed = RoutedClassifier(members, {-10.0: ("x",), 0.0: ("y",), 10.0: ("x", "y", "z")}, estimator)
    write_graph(Calibrated(routed), tmp_path / "model.onnx")
    session, frames = open_session(tmp_path / "model.onnx"), frames_of(20)
    with torch.no_grad():
        estimated, at_zero = (
            routed(torch.from_numpy(frames)),
            members["y"](torch.from_numpy(frames)).softmax(1),
        )
    np.testing.assert_allclose(session.run(None, {"frames": frames})[0], estimated, atol=1e-4)
    given = {"frames": frames, "snr_db": np.array([3], "f4")}
    np.testing.assert_allclose(session.run(None, given)[0], at_zero, atol=1e-4)


@pytest.mark.parametrize(
    "design", [Architecture(McResNet, stacks=1), Architecture(PetCgdnn)], ids=["cnn", "gru"]
)
def test_members_of_one_design_are_traced_once_and_keep_their_own_weights(design, tmp_path, monkeypatch):
    members = {key: built(design, Transform(domain="frequency", pca=1)) for key in "xyz"}
    for member in members.values():
        member.front[-1].mean.normal_()
    votes = {-10.0: ("x",), 0.0: ("y",), 10.0: ("z",)}
    model = Calibrated(RoutedClassifier(members, votes, built(Architecture(Dense), Transform()), hedge="x"))
    monkeypatch.setattr(graph, "MAX_INLINE_BYTES", 0)
    monkeypatch.setattr(graph, "_trace", Mock(wraps=graph._trace))
    write_graph(model, tmp_path / "model.onnx", dict.fromkeys(members, "same"))
    assert graph._trace.call_count == 2  # the routing, and one member
    onnx.checker.check_model(tmp_path / "model.onnx")
    assert b".py" not in (tmp_path / "model.onnx").read_bytes()
    assert compare(model, tmp_path / "model.onnx", frames_of(20)) < 5e-4
    session, frames = open_session(tmp_path / "model.onnx"), frames_of(5)
    for snr_db, [key] in votes.items():
        [found] = session.run(None, {"frames": frames, "snr_db": np.array([snr_db], "f4")})
        np.testing.assert_allclose(
            found, members[key](torch.from_numpy(frames)).softmax(1).detach(), atol=5e-4
        )


def test_a_large_model_keeps_its_weights_beside_it_and_no_graph_names_a_path(tmp_path, monkeypatch):
    monkeypatch.setattr(graph, "MAX_INLINE_BYTES", 0)
    assert_same(built(Architecture(Dense), Transform(domain="frequency")), tmp_path / "model.onnx")
    assert (tmp_path / "model.onnx.data").stat().st_size > 0
    assert b".py" not in (tmp_path / "model.onnx").read_bytes()


def test_a_graph_that_disagrees_with_torch_is_refused(tmp_path):
    model = Calibrated(RoutedClassifier({"x": built(Architecture(Dense), Transform())}, {0.0: ("x",)}, None))
    write_graph(model, tmp_path / "model.onnx")
    assert compare(model, tmp_path / "model.onnx", frames_of(20)) < 1e-4
    model.temperature = 1.1
    with pytest.raises(UserError, match="differ from torch's"):
        compare(model, tmp_path / "model.onnx", frames_of(20))
