"""Finished fits, a folder each. An entry exists once its record does, and the record is written last."""

import json
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from torch import Tensor

from sigsift.files import default_cache, digest, write_json
from sigsift.models.classifier import Classifier
from sigsift.result import Epoch, snr_key
from sigsift.training.fit import Fit
from sigsift.training.weights import checksum, load_weights, save_weights


@dataclass(frozen=True)
class Record:
    """What a fit scored on validation (or held-out) frames, and what it cost."""

    accuracy_by_snr: dict[str, float]
    loss_by_snr: dict[str, float]
    curve: list[Epoch]
    best_epoch: int
    parameters: int
    frames: int
    seconds: float
    wall_seconds: float
    """`seconds` and the final scoring, divided among the fits that trained at the same time."""
    device: str
    hardware: str
    checksum: int | None = None

    def accuracy(self, snr_db: float) -> float:
        return self.accuracy_by_snr[snr_key(snr_db)]

    def loss(self, snr_db: float) -> float:
        return self.loss_by_snr[snr_key(snr_db)]

    @property
    def mean_accuracy(self) -> float:
        return sum(self.accuracy_by_snr.values()) / len(self.accuracy_by_snr)


class FitCache:
    def __init__(self, root: str | Path | None = None) -> None:
        self.root = Path(root or default_cache()).expanduser().absolute()

    def folder(self, fit: Fit) -> Path:
        return self.root / "fits" / fit.key

    def weights(self, fit: Fit) -> Path:
        return self.folder(fit) / "weights.safetensors"

    def checkpoint(self, fit: Fit) -> Path:
        return self.folder(fit) / "checkpoint.pt"

    def record(self, fit: Fit) -> Record | None:
        """The fit's record, unless it is missing or damaged, or the weights that the fit needs are."""
        try:
            saved = dict(json.loads((self.folder(fit) / "record.json").read_bytes()))
            # A changed digit would still parse, and steer a search.
            if saved.pop("digest", None) != digest(saved):
                return None
            record = Record(**saved)
            return record if fit.candidate or checksum(self.weights(fit)) == record.checksum else None
        except (OSError, ValueError, TypeError, RecursionError):
            return None

    def put(self, fit: Fit, record: Record, weights: Mapping[str, Tensor]) -> None:
        if not fit.candidate:
            save_weights(self.weights(fit), weights)
            record = replace(record, checksum=checksum(self.weights(fit)))
        write_json(self.folder(fit) / "record.json", asdict(record) | {"digest": digest(asdict(record))})
        for leftover in (self.checkpoint(fit), *self.folder(fit).glob(".*")):
            leftover.unlink(missing_ok=True)

    def discard(self, fit: Fit) -> None:
        shutil.rmtree(self.folder(fit), ignore_errors=True)

    def claim(self, fit: Fit) -> BaseFileLock | None:
        """The right to train a fit, unless another process holds it. It lapses when its holder dies.

        A damaged checkpoint goes, so that the fit starts over instead of failing at every attempt.
        """
        claim = try_lock(self.root / "locks" / f"{fit.key}.lock")
        if claim and self.checkpoint(fit).exists() and not _is_whole(self.checkpoint(fit)):
            self.checkpoint(fit).unlink()
        return claim

    def starting_model(self, fit: Fit) -> Classifier:
        model = fit.build()
        if isinstance(fit.start, Fit):
            model.load_state_dict(load_weights(self.weights(fit.start)))
        return model

    def trained_model(self, fit: Fit) -> Classifier:
        model = fit.model.build(fit.task)
        model.load_state_dict(load_weights(self.weights(fit)))
        return model.eval()


def _is_whole(checkpoint: Path) -> bool:
    """torch writes a zip archive with checksums, but never checks them."""
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except Exception:  # On damaged input, zipfile raises nearly anything.
        return False


def try_lock(path: Path) -> BaseFileLock | None:
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock
