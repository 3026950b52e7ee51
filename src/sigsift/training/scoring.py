"""A model's answers on frames that it does not train on."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from sigsift.models.classifier import Classifier
from sigsift.models.precision import mixed_precision
from sigsift.models.recipe import Schedule
from sigsift.result import snr_key
from sigsift.training.cache import Record
from sigsift.training.feed import Feed
from sigsift.training.fit import Fit

BATCH_SAMPLES = {"cpu": 2**15, "cuda": 2**19}  # small enough for a CPU's cache; large enough to fill a GPU


@torch.no_grad()
def logits_of(model: Classifier, feed: Feed, rows: np.ndarray) -> Tensor:
    """The logits (rows, classes), on the device."""
    size = max(1, BATCH_SAMPLES[feed.device.type] // feed.dataset.length)
    was_training = model.training
    model.eval()
    with mixed_precision(feed.device):
        logits = torch.cat([model(batch) for chunk in feed.chunks(rows) for batch in chunk.split(size)])
    model.train(was_training)
    return logits


def frame_scores(model: Classifier, feed: Feed, rows: np.ndarray, labels: np.ndarray) -> Tensor:
    """Each frame's loss, and whether it was named rightly: (2, rows), on the device."""
    logits, truth = logits_of(model, feed, rows), feed.to_device(labels[rows])
    return torch.stack([cross_entropy(logits, truth, reduction="none"), (logits.argmax(1) == truth).float()])


def record_of(fit: Fit, model: Classifier, feed: Feed, schedule: Schedule, **cost: Any) -> Record:
    """Score a trained model, by default at every SNR, so that its record serves whoever asks for the fit."""
    rows, snrs = fit.data.scoring_rows(), fit.data.snrs if fit.scored_at is None else [fit.scored_at]
    rows = rows[np.isin(fit.data.snr_db[rows], snrs)]
    loss, correct = frame_scores(model, feed, rows, fit.data.labels).cpu().double().numpy()
    at = {snr_key(snr): fit.data.snr_db[rows] == snr for snr in snrs}
    return Record(
        accuracy_by_snr={snr: float(correct[chosen].mean()) for snr, chosen in at.items()},
        loss_by_snr={snr: float(loss[chosen].mean()) for snr, chosen in at.items()},
        curve=schedule.curve,
        best_epoch=schedule.best_epoch,
        parameters=sum(weight.numel() for weight in model.parameters()),
        frames=schedule.step * fit.batch_size,
        **cost,
    )
