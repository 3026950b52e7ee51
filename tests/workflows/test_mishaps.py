"""Odd data, full disks, shared folders and scarce memory: each works, or says what to do."""

import base64
import io
import json
import multiprocessing
import resource
import sys
import zipfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import sigsift
from sigsift.data.frames import UserFrames
from sigsift.errors import UserError, explain
from sigsift.models.architecture import Architecture
from sigsift.models.classifier import Classifier
from sigsift.models.siftnet import SiftNet
from sigsift.reporting.spectrogram import Spectrogram
from sigsift.result import read_result
from sigsift.runtime.formats import Stated, open_recording
from sigsift.strategies.selection import AllSnr, SingleSnr, SnrSubset
from sigsift.training.fit import Fit
from sigsift.workflows import export as exporting
from sigsift.workflows import train as training
from sigsift.workflows.plan import Plan
from sigsift.workflows.predict import predict
from sigsift.workflows.run import Run
from sigsift.workflows.train import train


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(training, "save_run_figures", lambda *_: None)


@pytest.fixture
def tiny(base):
    model = Architecture(SiftNet, widths=[4], depth=0)
    return replace(base, model=model, recipe=replace(base.recipe, max_epochs=1))


@pytest.fixture
def on_arrays(tiny, tones_path, tmp_path):
    """The tiny fit on the tones, saved again with some arrays changed or left out."""

    def fit(**changes):
        arrays = {name: changes.get(name, np.array)(array) for name, array in np.load(tones_path).items()}
        path = tmp_path / "mes données" / f"{len(list(tmp_path.rglob('*.npz')))}.npz"
        path.parent.mkdir(exist_ok=True)
        np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
        return Fit.of(UserFrames(path=path), tiny.model, tiny.transform, tiny.recipe)

    return fit


def unpack(name, folder):
    stored = base64.b64decode((Path(__file__).parents[1] / name).read_bytes())
    zipfile.ZipFile(io.BytesIO(stored)).extractall(folder)
    return folder


def contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.glob("**/*")
    }


def test_any_scale_trains_the_same_model(on_arrays, cache, train_fits):
    def as_int16(frames):
        return np.round(np.stack([frames.real, frames.imag], 2) * 2000).astype(">i2")

    fits = [on_arrays(X=form) for form in (np.array, lambda X: X * 1e-6, lambda X: X * 1e6, as_int16)]
    plain, *scaled = train_fits(fits, cache)[0]
    assert all(record.loss_by_snr == pytest.approx(plain.loss_by_snr, rel=2e-3) for record in scaled)


def test_a_set_without_snrs_trains_and_a_choice_of_snrs_says_why_not(on_arrays, tmp_path):
    fit = on_arrays(snr=lambda _: None)
    result = train(Plan(fit, AllSnr(), out=tmp_path / "a"))
    assert list(result["accuracy_by_snr"]) == ["0"] and "no SNR labels" in result["dataset"]["snr_meaning"]
    for strategy in (SnrSubset([10]), SingleSnr([10])):
        with pytest.raises(UserError, match=r"no SNR labels.*strategy=all_snr"):
            train(Plan(fit, strategy, out=tmp_path / "b"))


def test_uneven_snrs_route_and_the_data_folder_is_left_as_it_was(on_arrays, tmp_path):
    fit = on_arrays(snr=lambda snr: np.float32([-7.3, 1 / 3, 11])[snr // 10 + 1, None])
    before = contents(tmp_path / "mes données"), (tmp_path / "mes données").stat().st_mtime_ns
    result = train(Plan(fit, SingleSnr([-7.3]), out=tmp_path / "à l'été"), tmp_path / "mon caché")
    assert list(result["snr_matrix"]["-7.3"]) == ["-7.3", "0.3333", "11"]
    assert list(Run.open(tmp_path / "à l'été").votes) == [-7.3, 0.3333, 11]
    assert before == (contents(tmp_path / "mes données"), (tmp_path / "mes données").stat().st_mtime_ns)


def test_a_cache_that_fills_up_keeps_no_half_fit(tiny, tmp_path):
    plan, limits = Plan(tiny, AllSnr(), out=tmp_path / "run"), resource.getrlimit(resource.RLIMIT_FSIZE)
    plan.check()
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        with pytest.raises(UserError, match="File too large"):
            train(plan, tmp_path / "cache")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.glob("cache/fits/*/*")) and not (tmp_path / "run").exists()
    assert train(plan, tmp_path / "cache")["fits"]["trained"] == 1


def test_a_prediction_that_meets_a_full_disk_keeps_the_earlier_one(tmp_path, monkeypatch):
    predictor, out = sigsift.load(unpack("runtime/bundle_v1.zip.b64", tmp_path / "bundle")), tmp_path / "out"
    np.exp(1j * np.arange(256)).astype("c8").tofile(tmp_path / "a.cf32")
    recording = open_recording(tmp_path / "a.cf32", Stated(None, 1e6, 100e6))
    monkeypatch.setattr(Spectrogram, "draw", lambda _, path, *rest: path.write_text("drawn"))
    predict(predictor, recording, out)
    before, limits = contents(out), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            predict(predictor, recording, out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(out) == before


@pytest.mark.parametrize("trainer", [None, {"devices": 1}])
def test_a_fit_with_a_corrupt_checkpoint_starts_over(tiny, cache, train_fits, trainer):
    fit = replace(tiny, trainer=trainer)
    cache.folder(fit).mkdir(parents=True)
    cache.checkpoint(fit).write_bytes(b"junk" * 50)
    assert train_fits([fit], cache)[0] == [cache.record(fit)]


def test_one_changed_weight_rules_out_a_checkpoint(tiny, cache):
    cache.folder(tiny).mkdir(parents=True)
    torch.save(torch.ones(64), path := cache.checkpoint(tiny))
    cache.claim(tiny).release()
    path.write_bytes(path.read_bytes().replace(np.float32(1).tobytes(), bytes(4), 1))
    cache.claim(tiny).release()
    assert not path.exists()


def train_or_say_why(plan, cache):
    try:
        return train(plan, cache)
    except UserError as error:
        return str(error)


@pytest.mark.skipif(sys.platform != "linux" or torch.cuda.is_available(), reason="needs forked workers")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_runs_that_share_a_cache_and_a_folder_at_once(tiny, tmp_path):
    plans = [Plan(replace(tiny, seed=seed), AllSnr(), out=tmp_path / "run") for seed in (0, 0, 1)]
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(3, fork, torch.set_num_threads, (1,)) as pool:
        answers = list(pool.map(train_or_say_why, plans, [tmp_path / "cache"] * 3))
    kept = read_result(tmp_path / "run")
    for plan, answer in zip(plans, answers, strict=True):
        assert answer == kept if plan.base.seed == kept["seed"] else "Set out= to another folder" in answer
    assert Run.open(tmp_path / "run").classifier().members.keys() == kept["members"].keys()


def test_a_fit_alone_out_of_gpu_memory_says_what_to_do_and_the_others_are_kept(
    tiny, cache, train_fits, monkeypatch
):
    loss = Classifier.loss

    def scarce(model, frames, labels):
        if len(frames) > 32:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return loss(model, frames, labels)

    monkeypatch.setattr(Classifier, "loss", scarce)
    failure, _ = train_fits([tiny, replace(tiny, recipe=replace(tiny.recipe, batch_size=64))], cache)
    assert "Lower recipe.batch_size" in failure.message and "Traceback" not in failure.message
    assert cache.record(tiny)


def test_memory_that_the_cpu_or_the_gpus_driver_refuses_is_explained_too():
    with pytest.raises(RuntimeError) as refused:
        torch.empty(2**55)
    for error in (refused.value, RuntimeError("CUDA error: out of memory")):
        assert "Lower recipe.batch_size" in explain(error)
    assert explain(RuntimeError("shapes differ")) is None


@pytest.mark.parametrize("name", ["bundle.json", "model.onnx"])
def test_a_corrupt_cached_bundle_is_exported_again(tmp_path, monkeypatch, name):
    run, exported = unpack("workflows/run_v1.zip.b64", tmp_path / "run"), []
    (run / "validation.npz").touch()
    monkeypatch.setattr(
        exporting,
        "_write",
        lambda *arguments: exported.append(unpack("runtime/bundle_v1.zip.b64", arguments[-1])),
    )
    cached = sigsift.load(run, tmp_path / "cache").bundle.folder
    (cached / name).write_bytes(b"?")
    assert [sigsift.load(run, tmp_path / "cache").classes for _ in range(2)] == [("high", "low")] * 2
    assert len(exported) == 2


def test_a_newer_result_is_refused_by_name(tmp_path):
    path = unpack("workflows/run_v1.zip.b64", tmp_path) / "result.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format_version": 2}))
    with pytest.raises(UserError, match=r"result\.json has format version 2.*Upgrade"):
        read_result(tmp_path)
