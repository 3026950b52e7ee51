"""A bundle: a folder that holds all that prediction needs. Loading one runs no code from it."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypedDict

import numpy as np

from sigsift.errors import UserError, check_number
from sigsift.files import check_layout, read_json
from sigsift.runtime.extra import require
from sigsift.runtime.frontend import Band
from sigsift.runtime.recording import printable
from sigsift.runtime.screen import Screen

BUNDLE_VERSION = 1
MANIFEST, MODEL, SCREEN, REFERENCE = "bundle.json", "model.onnx", "screen.npz", "reference.npz"
WEIGHTS = "model.onnx.data"  # only beside a model too large for one file
TOLERANCE = 2e-3  # of a probability

_BATCH_SAMPLES = 2**14  # a batch's activations stay in the processor's cache
_MAX_ARRAY_BYTES = 2**28  # four times the reference frames at their longest


class _Labels(TypedDict):
    classes: list[str]
    channels_hz: dict[str, list[float]]


@dataclass(frozen=True)
class Bundle:
    folder: Path
    classes: tuple[str, ...]
    frame_length: int
    band: Band
    channels_hz: dict[str, tuple[float, float]]
    routes: bool
    """Whether the SNR decides which models answer."""
    screen: Screen
    session: Any

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Load a bundle, and check that this onnxruntime reproduces its reference vectors."""
        saved = read_json(folder / MANIFEST, BUNDLE_VERSION)
        try:
            for name in {MODEL, SCREEN, REFERENCE} | ({WEIGHTS} & saved["sha256"].keys()):
                if not (folder / name).is_file() or checksum(folder / name) != saved["sha256"][name]:
                    raise ValueError(f"{name} is missing, or does not match its checksum")
            bundle = cls._of(folder, saved)
            reference = _arrays(folder / REFERENCE)
            if reference["frames"].shape[2] != bundle.frame_length:
                raise ValueError("its frame length is not the model's")
            difference = np.abs(bundle.probabilities(reference["frames"]) - reference["probabilities"]).max()
        except UserError:
            raise
        except Exception as error:  # onnxruntime's errors have no common base
            raise UserError(
                f"The bundle {folder} is damaged: {printable(error)}. Export it again."
            ) from error
        if not difference <= TOLERANCE:
            raise UserError(
                f"{folder / MODEL} misses its reference probabilities by {difference:.2g}. "
                "Export it again, or try another release of onnxruntime."
            )
        return bundle

    @classmethod
    def _of(cls, folder: Path, saved: dict[str, Any]) -> Self:
        check_layout(saved, _Labels, MANIFEST)
        needs, classes = saved["input"], tuple(saved["classes"])
        check_number(f"frame_length in {MANIFEST}", needs["frame_length"], whole=True)
        check_number(f"sample_rate_hz in {MANIFEST}", needs["sample_rate_hz"], optional=True)
        check_number(f"center_hz in {MANIFEST}", needs["center_hz"], least=-math.inf, optional=True)
        band = Band(needs["sample_rate_hz"], needs["center_hz"])
        channels = {name: (float(low), float(high)) for name, (low, high) in saved["channels_hz"].items()}
        screen, session = Screen(_arrays(folder / SCREEN)), open_session(folder / MODEL)
        if len(classes) != len(screen.arrays["mean"]):
            raise ValueError("its classes are not the model's")
        routes = bool(session.get_overridable_initializers())
        return cls(folder, classes, needs["frame_length"], band, channels, routes, screen, session)

    def probabilities(self, frames: np.ndarray, snr_db: float | None = None) -> np.ndarray:
        """Calibrated probabilities (n, classes) of float32 frames (n, 2, L)."""
        given = {"snr_db": np.array([snr_db], np.float32)} if self.routes and snr_db is not None else {}
        size = max(1, _BATCH_SAMPLES // self.frame_length)
        batches = [
            self.session.run(None, {"frames": frames[start : start + size], **given})[0]
            for start in range(0, len(frames), size)
        ]
        return np.concatenate(batches) if batches else np.empty((0, len(self.classes)), np.float32)


def open_session(model: Path) -> Any:
    """One thread a call: small models gain more from several calls at once than from splitting each."""
    runtime = require("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _arrays(path: Path) -> dict[str, np.ndarray]:
    with np.load(path, allow_pickle=False) as file:
        if sum(member.file_size for member in file.zip.infolist()) > _MAX_ARRAY_BYTES:
            raise ValueError(f"{path.name} unpacks to over {_MAX_ARRAY_BYTES >> 20} MB")
        return dict(file)
