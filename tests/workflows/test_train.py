import base64
import errno
import io
import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from sigsift.data.frames import UserFrames
from sigsift.errors import UserError
from sigsift.result import read_result
from sigsift.strategies.adapt import Adapt
from sigsift.strategies.bagging import Bagging
from sigsift.strategies.boosting import Boosting
from sigsift.strategies.fast_boosting import FastBoosting
from sigsift.strategies.selection import AllSnr, BestSnr, SingleSnr, SnrSubset, UniformFraction
from sigsift.strategies.strategy import Router, Strategy, fine_tune
from sigsift.training.fit import Fit
from sigsift.transforms.transform import Transform
from sigsift.workflows import train as workflow
from sigsift.workflows.evaluate import evaluate
from sigsift.workflows.plan import Plan
from sigsift.workflows.run import Run
from sigsift.workflows.train import train


@pytest.fixture(scope="module")
def routed(base, tmp_path_factory):
    """A finished single-SNR run whose cache is gone."""
    folder = tmp_path_factory.mktemp("routed")
    longer = replace(base, recipe=replace(base.recipe, max_epochs=12))
    result = train(Plan(longer, SingleSnr(), out=folder / "run"), folder / "cache")
    shutil.rmtree(folder / "cache")
    return Run.open(folder / "run"), result


def test_a_routed_run_reports_every_snr_source_and_the_matrix(routed):
    _, result = routed
    assert result["snr_source"] == "label" and result["accuracy_by_snr"]["10"] > 0.9
    assert result["accuracy"] == pytest.approx(np.mean(list(result["accuracy_by_snr"].values())))
    assert {score["snr_source"] for score in result["comparisons"].values()} == {"estimated", "none"}
    assert {snr: row[snr] for snr, row in result["snr_matrix"].items()} == result["accuracy_by_snr"]
    assert result["estimator_error_db"].keys() == {"-10", "0", "10"}
    assert result["fits"]["trained"] == 5  # three members, the all-SNR model and the estimator
    for snr, counts in result["confusion_by_snr"].items():
        assert np.trace(counts) / np.sum(counts) == pytest.approx(result["accuracy_by_snr"][snr])


def test_the_loaded_classifier_gives_the_reported_accuracy(routed, tones):
    run, result = routed
    rows = tones.rows("test")
    named = run.classifier()(torch.from_numpy(tones.read(rows))).argmax(1).numpy()
    reported = result["comparisons"]["estimated SNR"]["accuracy"]
    assert (named == tones.labels[rows]).mean() == pytest.approx(reported, abs=0.025)


@pytest.mark.parametrize(
    "strategy",
    [
        AllSnr(),
        BestSnr(),
        SnrSubset([0]),
        UniformFraction(),
        Boosting([0]),
        FastBoosting([0]),
        Bagging([0]),
        Adapt([0]),
    ],
    ids=lambda strategy: type(strategy).__name__,
)
def test_every_strategy_runs_with_a_fitted_transform(base, strategy, tmp_path):
    fit = replace(
        base, transform=Transform(domain="frequency", pca=2), recipe=replace(base.recipe, max_epochs=1)
    )
    result = train(Plan(fit, strategy, out=tmp_path))
    routes = hasattr(strategy, "targets")
    assert result["snr_source"] == ("label" if routes else "none")
    assert list(result["accuracy_by_snr"]) == (["0"] if routes else ["-10", "0", "10"])
    assert list(Run.open(tmp_path).votes) == [-10, 0, 10]
    assert (result["seconds"]["search"] > 0) >= isinstance(strategy, Boosting | BestSnr | FastBoosting)


def test_one_models_time_includes_the_fit_that_it_starts_from(base, tmp_path):
    class Tuned(Strategy):
        def search(self, base):
            tuned = fine_tune(base, base, [0], steps=2, rate=0.5)
            self.records = yield [base, tuned]
            return Router.everywhere(tuned)

    strategy = Tuned()
    seconds = train(Plan(base, strategy, out=tmp_path))["seconds"]
    assert seconds["one_model"] == pytest.approx(sum(record.seconds for record in strategy.records))


def test_test_frames_choose_nothing(base, tones, tmp_path):
    rows = tones.rows("all")
    frames = tones.read(rows)
    frames[tones.rows("test")] *= np.random.default_rng(0).normal(size=frames.shape[1:])
    np.savez(tmp_path / "x.npz", X=frames, y=np.array(tones.classes)[tones.labels], snr=tones.snr_db)
    results = [
        train(
            Plan(Fit.of(data, base.model, Transform(pca=2), base.recipe), Boosting([10]), out=tmp_path / name)
        )
        for name, data in [("clean", tones), ("spoiled", UserFrames(path=tmp_path / "x.npz"))]
    ]
    assert results[0]["candidates"] == results[1]["candidates"]
    assert results[0]["accuracy"] > results[1]["accuracy"]


def test_a_finished_run_is_reported_again_and_never_overwritten(base, tmp_path):
    first = train(Plan(base, AllSnr(), out=tmp_path))
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert train(Plan(base, AllSnr(), out=tmp_path)) == first
    with pytest.raises(UserError, match="holds a finished result"):
        train(Plan(replace(base, seed=1), AllSnr(), out=tmp_path))
    assert files == {path: path.read_bytes() for path in files}


def test_a_users_file_in_out_is_not_overwritten(base, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(UserError, match=r"config\.yaml would be overwritten"):
        train(Plan(base, AllSnr(), out=tmp_path))


def test_a_full_disk_loses_no_fit_and_leaves_no_half_run(base, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    plan = Plan(base, AllSnr(), out=tmp_path / "run")
    with monkeypatch.context() as patch, pytest.raises(UserError, match="disk is full"):
        patch.setattr(workflow, "save_run_figures", full)
        train(plan, tmp_path / "cache")
    assert not list((tmp_path / "run").glob("[!.]*"))
    assert train(plan, tmp_path / "cache")["fits"]["trained"] == 0


def test_evaluate_matches_classes_by_name_and_estimates_the_snr(routed, write_tones, tmp_path):
    run, _ = routed
    data = UserFrames(
        path=write_tones(tmp_path / "x.npz", classes=("DOWN", "a stranger", "Up"), snrs=(9, 20), count=5)
    )
    result, _ = evaluate(run, data, tmp_path / "estimated")
    assert result["snr_source"] == "estimated" and result["dataset"]["test_frames"] == 20
    labelled, _ = evaluate(run, data, tmp_path / "label", snr_source="label", pool=4)
    assert labelled["accuracy"] == result["comparisons"]["labelled SNR"]["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("options", "message"), [({"length": 32}, "32 samples"), ({"classes": "abc"}, "none of")]
)
def test_evaluate_refuses_what_the_run_cannot_score(routed, write_tones, tmp_path, options, message):
    options = {name: tuple(value) if name == "classes" else value for name, value in options.items()}
    with pytest.raises(UserError, match=message):
        evaluate(routed[0], UserFrames(path=write_tones(tmp_path / "x.npz", **options)), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_fine_tuning_keeps_the_known_classes_rows(routed, base, write_tones, tmp_path):
    run, _ = routed
    fit = run.fit_from(
        UserFrames(path=write_tones(tmp_path / "x.npz", classes=("a", "b", "c", "UP"))), base.recipe
    )
    old, new = run.models[run.general].load(), fit.build()
    assert torch.equal(new.head.weight[3], old.head.weight[run.task.classes.index("up")])
    assert torch.equal(next(new.parameters()), next(old.parameters()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved.update(format_version=2), "format version 2"),
        (lambda saved: saved.pop("votes"), "damaged"),
        (lambda saved: saved["models"][saved["general"]].update(checksum=0), "damaged"),
        (
            lambda saved: saved["models"][saved["general"]].update(model={"_target_": "os.abort"}),
            "not a subclass",
        ),
    ],
)
def test_a_newer_damaged_or_hostile_run_is_refused(routed, tmp_path, change, message):
    folder = shutil.copytree(routed[0].folder, tmp_path / "run")
    saved = json.loads((folder / "run.json").read_text())
    change(saved)
    (folder / "run.json").write_text(json.dumps(saved))
    with pytest.raises(UserError, match=message):
        run = Run.open(folder)
        run.models[run.general].load()


def test_a_run_stored_by_the_first_release_opens_and_scores_as_it_did(tones, tmp_path):
    stored = base64.b64decode(Path(__file__).with_name("run_v1.zip.b64").read_bytes())
    zipfile.ZipFile(io.BytesIO(stored)).extractall(tmp_path)
    model, rows = Run.open(tmp_path).classifier(), tones.rows("test")
    named = model(torch.from_numpy(tones.read(rows))).argmax(1).numpy()
    assert (named == tones.labels[rows]).mean() == pytest.approx(read_result(tmp_path)["accuracy"], abs=0.025)
    assert read_result(tmp_path)["accuracy"] > 0.6
