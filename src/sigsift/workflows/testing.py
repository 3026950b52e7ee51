"""Scores of finished models on test frames. Nothing is chosen here."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import torch
from torch import Tensor
from torchmetrics.functional.classification import multiclass_confusion_matrix

from sigsift.data.module import FrameDataModule
from sigsift.models.classifier import Classifier
from sigsift.models.routed import mix, pool_snr, vote
from sigsift.result import RESULT_VERSION, DatasetSummary, Result, Score, SnrSource, snr_key
from sigsift.training.devices import first_device, keep_freed_memory
from sigsift.training.feed import Feed
from sigsift.training.scoring import logits_of
from sigsift.workflows.run import Run

Votes = Mapping[float, tuple[str, ...]]
Loader = Callable[[], Classifier]


class Examination:
    """Some frames of a dataset, with `truth` as their classes' indices in the run.

    Models are loaded one at a time, and none sees a frame twice.
    """

    def __init__(self, run: Run, data: FrameDataModule, rows: np.ndarray, truth: np.ndarray) -> None:
        keep_freed_memory()
        self.run, self.data, self.rows, self.truth = run, data, rows, torch.from_numpy(truth)
        self.feed = Feed(data, first_device())
        self.at = {
            snr: np.flatnonzero(data.snr_db[rows] == snr) for snr in np.unique(data.snr_db[rows]).tolist()
        }
        self.loaders: dict[str, Loader] = {key: saved.load for key, saved in run.models.items()}
        self._answers: dict[str, Tensor] = {}

    def result(
        self, name: str, identity: str, source: SnrSource, snrs: Iterable[float], pool: int = 1
    ) -> Result:
        """The run's score at some SNRs, beside its scores from the other sources of an SNR."""
        snrs, run = list(snrs), self.run
        by_label = {snr: run.votes[min(run.votes, key=lambda known: abs(known - snr))] for snr in snrs}
        predictions: dict[SnrSource, dict[float, Tensor]] = {}
        if run.estimator:
            weights = pool_snr(self._logits(run.estimator, self.rows), pool)
            predictions["estimated"] = self._mixed(weights, snrs)
            predictions["label"] = self.routed(by_label)
            if run.general:
                predictions["none"] = self.routed(dict.fromkeys(snrs, (run.general,)))
        else:
            predictions["none"] = self.routed(by_label)
        names = {"label": "labelled SNR", "estimated": "estimated SNR", "none": "all-SNR model"}
        card, classes = self.data.card, run.task.classes
        score = self.score(predictions[source], source)
        result = Result(
            snr_source=source,
            accuracy=score["accuracy"],
            accuracy_by_snr=score["accuracy_by_snr"],
            format_version=RESULT_VERSION,
            identity=identity,
            name=name,
            dataset=DatasetSummary(
                name=card.name,
                origin=card.origin,
                snr_meaning=card.snr_meaning,
                classes=list(classes),
                frame_length=self.data.length,
                test_frames=sum(len(self.at[snr]) for snr in snrs),
            ),
            confusion_by_snr={
                snr_key(snr): self._confusion(snr, found) for snr, found in predictions[source].items()
            },
            comparisons={
                names[kind]: self.score(found, kind) for kind, found in predictions.items() if kind != source
            },
        )
        if run.estimator:
            guess = torch.tensor(list(run.votes))[(weights.cumsum(1) < 0.5).sum(1)]  # the median
            result["estimator_error_db"] = {
                snr_key(s): (guess[self.at[s]] - s).abs().mean().item() for s in snrs
            }
        return result

    def routed(self, votes: Votes) -> dict[float, Tensor]:
        """The predicted classes at each SNR, when the label says who votes."""
        answers = {
            key: self._ask(key, self._among(snr for snr, keys in votes.items() if key in keys))
            for key in {key for keys in votes.values() for key in keys}
        }
        return {
            snr: vote([answers[key][self.at[snr]] for key in keys]).argmax(1) for snr, keys in votes.items()
        }

    def score(self, predictions: dict[float, Tensor], source: SnrSource) -> Score:
        by_snr = {
            snr_key(snr): (found == self.truth[self.at[snr]]).double().mean().item()
            for snr, found in predictions.items()
        }
        return Score(snr_source=source, accuracy=sum(by_snr.values()) / len(by_snr), accuracy_by_snr=by_snr)

    def _mixed(self, weights: Tensor, snrs: list[float]) -> dict[float, Tensor]:
        tested, votes = self._among(snrs), list(self.run.votes.values())
        mixed = mix(lambda key, needed: self._ask(key, needed & tested), votes, weights, self.run.hedge)
        return {snr: mixed[self.at[snr]].argmax(1) for snr in snrs}

    def _among(self, snrs: Iterable[float]) -> Tensor:
        return torch.from_numpy(np.isin(self.data.snr_db[self.rows], list(snrs)))

    def _ask(self, key: str, needed: Tensor) -> Tensor:
        """A model's probabilities for all frames. They are zero where it has not been needed."""
        if key not in self._answers:
            self._answers[key] = torch.zeros(len(self.rows), len(self.run.task.classes))
        answers = self._answers[key]
        new = needed & (answers.sum(1) == 0)
        if new.any():
            answers[new] = self._logits(key, self.rows[new.numpy()]).softmax(1)
        return answers

    def _logits(self, key: str, rows: np.ndarray) -> Tensor:
        return logits_of(self.loaders[key]().to(self.feed.device), self.feed, rows).cpu()

    def _confusion(self, snr: float, found: Tensor) -> list[list[int]]:
        classes = len(self.run.task.classes)
        return multiclass_confusion_matrix(found, self.truth[self.at[snr]], classes).tolist()
