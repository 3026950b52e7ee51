"""Calibration on validation frames. A run keeps a sample of them, and the fitting waits for its export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from scipy import optimize, special
from torch import nn

from sigsift.data.module import FrameDataModule
from sigsift.errors import UserError
from sigsift.runtime.presence import THRESHOLD, Measures, evidence
from sigsift.runtime.recording import printable
from sigsift.runtime.screen import Screen, describe
from sigsift.workflows import decoys
from sigsift.workflows.loading import SAMPLE

KEPT_SAMPLES = 2**20  # of I/Q: 4 MB in a run's folder
LEAST_PROBABILITY = 1e-12

_EXAMPLE_SAMPLES = 2**21  # of known signals; as many again of decoys
_STEPS, _BATCH, _WIDTH = 900, 256, 96


@dataclass(frozen=True)
class Sample:
    """Validation frames (n, 2, L), in random order."""

    frames: np.ndarray
    labels: np.ndarray
    snr_db: np.ndarray

    @classmethod
    def of(cls, data: FrameDataModule) -> Self:
        rows = np.random.default_rng(0).permutation(data.rows("validation"))
        rows = rows[: max(4, KEPT_SAMPLES // data.length)]
        return cls(data.read(rows), data.labels[rows], data.snr_db[rows])

    def save(self, folder: Path) -> None:
        peaks = np.abs(self.frames).max((1, 2), keepdims=True).clip(1e-30)
        shapes = (self.frames / peaks).astype(np.float16)
        np.savez(folder / SAMPLE, shapes=shapes, peaks=peaks, labels=self.labels, snr_db=self.snr_db)

    @classmethod
    def load(cls, folder: Path, length: int) -> Self:
        try:
            with np.load(folder / SAMPLE, allow_pickle=False) as file:
                frames, labels, snr_db = file["shapes"] * file["peaks"], file["labels"], file["snr_db"]
            shapes = frames.shape[1:], labels.shape, snr_db.shape
            expected = (2, length), (len(frames),), (len(frames),)
            if shapes != expected or not (len(frames) and np.isfinite(frames).all()):
                raise ValueError("its arrays are not this run's frames")
            return cls(frames, labels, snr_db)
        except Exception as error:  # zipfile raises nearly anything
            raise UserError(
                f"Cannot read {folder / SAMPLE}: {printable(error)}. Restore it, or train a new run."
            ) from error

    @property
    def complex(self) -> np.ndarray:
        return np.asarray(self.frames[:, 0] + 1j * self.frames[:, 1], np.complex64)

    def audible(self) -> np.ndarray:
        """Which frames have an SNR at which some stand out from noise. Only those get labels."""
        present = evidence(Measures.of(self.complex)) > THRESHOLD
        _, rung = np.unique(self.snr_db, return_inverse=True)
        share = np.bincount(rung, present) / np.bincount(rung)
        return np.asarray(share[rung] >= share.max() / 6)


def fit_temperature(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The T for which probabilities to the power 1/T, normalised, make the labels likeliest."""
    logs = np.log(probabilities.astype(np.float64).clip(LEAST_PROBABILITY))
    # As in Platt's method, soft targets keep a sample without mistakes from claiming certainty.
    doubt = 1 / (len(labels) + 2)
    targets = (1 - doubt) * (labels[:, None] == np.arange(logs.shape[1])) + doubt / logs.shape[1]

    def loss(log_temperature: float) -> float:
        return float(-(targets * special.log_softmax(logs / np.exp(log_temperature), axis=1)).sum())

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-1.5, 3), method="bounded").x))


def fit_screen(sample: Sample, class_count: int) -> Screen:
    rng, audible, length = np.random.default_rng(0), sample.audible(), sample.frames.shape[2]
    frames, labels = sample.complex[audible], sample.labels[audible]
    # The last frames are kept from the network, so that the thresholds see its real errors.
    learnt = max(1, 3 * len(frames) // 4)
    count = max(16, min(_EXAMPLE_SAMPLES // length, 32 * learnt, 2**14))
    rows = np.arange(count) % learnt
    examples = [
        decoys.as_captured(rng, frames[rows]),
        decoys.noise(rng, count // 4, length),
        decoys.as_captured(rng, decoys.strangers(rng, 3 * count // 4, length, (-10, 24))),
    ]
    targets = [labels[rows], *(np.full(len(examples[1 + kind]), class_count + kind) for kind in range(2))]
    descriptors = np.concatenate([describe(Measures.of(part)) for part in examples])
    layers = _train(descriptors, np.concatenate(targets), class_count + 2)
    held = slice(min(learnt, len(frames) - 1), None)
    known = Screen(layers).log_odds(describe(Measures.of(frames[held])))[:, 0]
    snr_db = sample.snr_db[audible][held]
    clear = snr_db >= np.quantile(snr_db, 0.25)
    by_class = [known[clear & (labels[held] == label)] for label in range(class_count)]
    by_class = [scores if len(scores) >= 4 else known for scores in by_class]
    mean, deviation = np.array([(scores.mean(), scores.std()) for scores in by_class], np.float32).T
    return Screen(layers | {"mean": mean, "deviation": deviation})


def _train(descriptors: np.ndarray, targets: np.ndarray, outputs: int) -> dict[str, np.ndarray]:
    mean, deviation = descriptors.mean(0), descriptors.std(0) + 1e-2
    inputs, truth = torch.from_numpy((descriptors - mean) / deviation), torch.from_numpy(targets).long()
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        linears = nn.Linear(len(mean), _WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, outputs)
        network = nn.Sequential(linears[0], nn.ReLU(), linears[1], nn.ReLU(), linears[2])
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.2, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, total_steps=_STEPS)
        for rows in torch.randint(len(inputs), (_STEPS, _BATCH)):
            blurred = inputs[rows] + 0.15 * torch.randn(_BATCH, len(mean))
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(blurred), truth[rows]).backward()
            optimizer.step()
            schedule.step()
    arrays = {}
    for index, layer in enumerate(linears):
        arrays[f"weight_{index}"] = layer.weight.detach().numpy().T.copy()
        arrays[f"bias_{index}"] = layer.bias.detach().numpy()
    arrays["weight_0"] /= deviation[:, None]
    arrays["bias_0"] -= mean @ arrays["weight_0"]
    return arrays
