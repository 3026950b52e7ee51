"""Calibrate a finished run and write it as a bundle, checked against torch."""

import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from sigsift.errors import UserError
from sigsift.files import digest, read_json, write_json
from sigsift.reporting.progress import announce
from sigsift.runtime import bundle as layout
from sigsift.runtime.bundle import BUNDLE_VERSION, MANIFEST, TOLERANCE, Bundle, checksum
from sigsift.runtime.extra import require
from sigsift.workflows.calibration import Sample, fit_screen, fit_temperature
from sigsift.workflows.graph import Calibrated, write_graph
from sigsift.workflows.loading import identity_of
from sigsift.workflows.run import Run

FILES = (layout.MODEL, layout.WEIGHTS, layout.SCREEN, layout.REFERENCE, MANIFEST)
CHECKED_FRAMES, REFERENCE_FRAMES = 128, 8

_TEMPERATURE_SAMPLES, _BATCH_SAMPLES = 2**18, 2**14


def export(run: str | Path, out: str | Path, replace: bool = False) -> Bundle:
    """Write the bundle into `out`, unless it is there already. Only with `replace` is a file overwritten."""
    opened, out = Run.open(run), Path(out).expanduser()
    identity = identity_of(opened.folder)
    require("onnxruntime")
    if out.is_file():
        raise UserError(f"{out} is a file. Set out= to a folder.")
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".lock"):
        if not replace and (out / MANIFEST).exists():
            if read_json(out / MANIFEST, BUNDLE_VERSION).get("identity") != identity:
                raise UserError(f"{out} holds the bundle of another run. Set out= to another folder.")
            return Bundle.open(out)
        if not replace and any(out.glob("[!.]*")):
            raise UserError(f"{out} is not empty, and a bundle is a whole folder. Set out= to a new one.")
        announce(f"Calibrating and exporting {opened.folder}")
        with tempfile.TemporaryDirectory(dir=out, prefix=".") as scratch:
            _write(opened, identity, Path(scratch))
            for name in FILES:  # the manifest last
                if (Path(scratch) / name).exists():
                    shutil.move(Path(scratch) / name, out / name)
        return Bundle.open(out)


def _write(run: Run, identity: str, folder: Path) -> None:
    task, sample = run.task, Sample.load(run.folder, run.task.length)
    model = Calibrated(run.classifier()).eval()
    rows = np.flatnonzero(sample.audible())[: max(4, _TEMPERATURE_SAMPLES // task.length)]
    model.temperature = fit_temperature(answers(model, sample.frames[rows]), sample.labels[rows])
    designs = {
        key: digest([saved.architecture.to_json(), asdict(saved.task.transform)])
        for key, saved in run.models.items()
    }
    write_graph(model, folder / layout.MODEL, designs)
    frames = sample.frames[rows[:CHECKED_FRAMES]]
    difference = compare(model, folder / layout.MODEL, frames)
    # The reference frames are synthetic, so that a bundle passes on none of its dataset.
    reference = _reference_frames(task.length, float(frames.std()))
    np.savez(folder / layout.REFERENCE, frames=reference, probabilities=answers(model, reference))
    np.savez(folder / layout.SCREEN, allow_pickle=False, **fit_screen(sample, len(task.classes)).arrays)
    card = task.card
    manifest = {
        "format_version": BUNDLE_VERSION,
        "identity": identity,
        "classes": task.classes,
        "input": {
            "layout": "frames: float32 (batch, 2, frame_length), I then Q",
            "frame_length": task.length,
            "sample_rate_hz": card.sample_rate_hz,
            "center_hz": card.center_hz,
            "any_gain": task.transform.normalize,
            "routed_snrs_db": list(run.votes) if run.estimator else [],
        },
        "channels_hz": card.channels_hz,
        "dataset": {key: asdict(card)[key] for key in ("name", "origin", "snr_meaning", "credit")},
        "calibration": {"temperature": model.temperature, "validation_frames": len(rows)},
        "check": {"frames": len(frames), "largest_difference": difference},
        "sha256": {path.name: checksum(path) for path in sorted(folder.iterdir())},
    }
    write_json(folder / MANIFEST, manifest)


@torch.no_grad()
def answers(model: Calibrated, frames: np.ndarray) -> np.ndarray:
    batches = torch.from_numpy(frames).split(max(1, _BATCH_SAMPLES // frames.shape[2]))
    return torch.cat([model(batch) for batch in batches]).numpy()


def compare(model: Calibrated, graph: Path, frames: np.ndarray) -> float:
    """The largest difference between torch's probabilities and the graph's, which must be small."""
    [found] = layout.open_session(graph).run(None, {"frames": frames})
    differences = np.abs(found - answers(model, frames)).max(1)
    # Rounding may tip a rare frame over a step, such as a phase of ±π or a tied vote.
    if not np.mean(differences <= TOLERANCE) >= 0.98:
        raise UserError(
            f"The ONNX model's probabilities differ from torch's by up to {differences.max():.2g}, "
            "so no bundle was written. Check the model for randomness or for branches on its input."
        )
    return float(differences.max())


def _reference_frames(length: int, level: float) -> np.ndarray:
    """Tones in noise."""
    rng = np.random.default_rng(0)
    turns = rng.uniform(-0.5, 0.5, (REFERENCE_FRAMES, 1, 1)) * np.arange(length) - np.array([[0], [0.25]])
    return np.asarray(level * (np.cos(2 * np.pi * turns) + rng.normal(0, 0.7, turns.shape)), np.float32)
