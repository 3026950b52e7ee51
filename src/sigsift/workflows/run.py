"""A finished run on disk. It owns its weights, so it outlives the cache."""

import math
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypedDict

from sigsift.data.module import FrameDataModule
from sigsift.data.store import MAX_LENGTH
from sigsift.errors import UserError, check_number
from sigsift.files import check_layout, read_json, write_json
from sigsift.models.architecture import Architecture
from sigsift.models.classifier import Classifier, Task
from sigsift.models.recipe import Recipe
from sigsift.models.routed import RoutedClassifier
from sigsift.result import snr_key
from sigsift.runtime.recording import printable
from sigsift.strategies.strategy import Router
from sigsift.training.cache import FitCache
from sigsift.training.fit import Fit
from sigsift.training.pretrained import Pretrained
from sigsift.training.weights import checksum, load_weights
from sigsift.workflows.distrust import check_importable, no_larger_than

RUN_VERSION = 1


class _Card(TypedDict):
    name: str
    origin: str
    snr_meaning: str
    credit: str
    domain: str
    symmetries: list[str]
    channels_hz: dict[str, list[float]]


class _Task(TypedDict):
    """The part of a saved task that does not check itself."""

    card: _Card
    classes: list[str]


@dataclass(frozen=True)
class Saved:
    """One of a run's models, not yet loaded."""

    architecture: Architecture
    task: Task
    weights: Path
    checksum: int

    def load(self) -> Classifier:
        if not self.weights.is_file() or checksum(self.weights) != self.checksum:
            raise UserError(
                f"{self.weights} is missing or damaged. Restore it, or train again into another folder."
            )
        weights, name = load_weights(self.weights), self.architecture.kind.__name__
        try:
            with no_larger_than(weights):
                model = self.architecture.build(self.task)
        except Exception as error:  # Given the wrong options, torch raises nearly anything.
            raise UserError(
                f"Cannot build {name} as run.json describes it: {printable(error)}. "
                f"Restore {self.weights.parents[1]}, or the model's code."
            ) from error
        try:
            model.load_state_dict(weights)
        except RuntimeError as error:
            raise UserError(f"{self.weights} does not fit {name}, whose code has changed since.") from error
        return model.eval()


@dataclass(frozen=True)
class Run:
    folder: Path
    models: dict[str, Saved]
    votes: dict[float, tuple[str, ...]]
    """For each SNR of the training set, the models that vote there."""
    general: str | None
    """The model that answers without knowing the SNR, if the run has one."""
    estimator: str | None
    """The SNR estimator, if the run routes."""
    hedge: str | None
    """The model that shares in the answer where the estimate is unsure."""

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        folder = Path(folder).expanduser()
        if not (folder / "run.json").is_file():
            raise UserError(
                f"{folder} holds no run. Name the folder that `sigsift train` wrote run.json into."
            )
        saved = read_json(folder / "run.json", RUN_VERSION)
        try:
            models = {key: _saved(folder, key, entry) for key, entry in saved["models"].items()}
            votes = {float(snr): tuple(keys) for snr, keys in saved["votes"].items()}
            run = cls(folder, models, votes, saved["general"], saved["estimator"], saved["hedge"])
            run._check()
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise UserError(f"{folder / 'run.json'} is damaged: {printable(repr(error))}.") from error
        return run

    def _check(self) -> None:
        voters = {key for keys in self.votes.values() for key in keys}
        others = {self.general, self.estimator, self.hedge} - {None}
        if not (self.votes and all(self.votes.values()) and voters | others <= self.models.keys()):
            raise ValueError("its votes do not fit its models")
        if not all(map(math.isfinite, self.votes)):
            raise ValueError("one of its SNRs is not finite")
        for key, saved in self.models.items():
            outputs = len(self.votes) if key == self.estimator else len(self.task.classes)
            if (saved.task.length, len(saved.task.classes)) != (self.task.length, outputs):
                raise ValueError("its models differ in their frames or classes")

    @property
    def members(self) -> list[str]:
        voters = [key for keys in self.votes.values() for key in keys]
        return list(dict.fromkeys(filter(None, [*voters, self.hedge])))

    @property
    def task(self) -> Task:
        return self.models[self.members[0]].task

    def fit_from(self, dataset: FrameDataModule, recipe: Recipe) -> Fit:
        """The fit that carries this run's general model on with other data, whose classes may be new."""
        dataset, domain = self.framed(dataset), self.task.card.domain
        if dataset.card.domain != domain:
            raise UserError(
                f"The run's classes differ in {domain}, and this set's in {dataset.card.domain}. "
                f"Start from another run, or add dataset.domain={domain} for your own frames."
            )
        saved = self.models[self.general or self.members[len(self.members) // 2]]
        saved.load()
        fit = Fit.of(dataset, saved.architecture, saved.task.transform, recipe)
        return replace(fit, start=Pretrained(saved.weights.absolute(), saved.task.classes))

    def framed(self, dataset: FrameDataModule) -> FrameDataModule:
        """A dataset in this run's frames."""
        dataset = dataset.suited_to(self.task.card, self.task.length)
        if dataset.length != self.task.length:
            raise UserError(
                f"{dataset.card.name} has frames of {dataset.length} samples, and the run was trained on "
                f"{self.task.length}. Use frames of that length, or train a new run on these."
            )
        return dataset

    def classifier(self) -> RoutedClassifier:
        members = {key: self.models[key].load() for key in self.members}
        estimator = self.models[self.estimator].load() if self.estimator else None
        return RoutedClassifier(members, self.votes, estimator, self.hedge).eval()


def write_run(
    folder: Path, router: Router, general: Fit | None, estimator: Fit | None, cache: FitCache
) -> Run:
    models = {}
    (folder / "weights").mkdir()
    for fit in filter(None, [*router.members, general, estimator]):
        weights = shutil.copyfile(cache.weights(fit), folder / "weights" / f"{fit.key}.safetensors")
        models[fit.key] = {
            "model": fit.model.to_json(),
            "task": fit.task.to_json(),
            "checksum": checksum(weights),
        }
    # An SNR that the strategy left out is answered by the general model, or else by the nearest target.
    votes = {
        snr_key(snr_db): router.votes.get(snr_db)
        or ((general,) if general else router.votes[min(router.votes, key=lambda known: abs(known - snr_db))])
        for snr_db in router.members[0].data.snrs
    }
    saved = {
        "format_version": RUN_VERSION,
        "models": models,
        "votes": {snr: [fit.key for fit in fits] for snr, fits in votes.items()},
        "general": general and general.key,
        "estimator": estimator and estimator.key,
        "hedge": general.key if router.hedges and general and estimator else None,
    }
    write_json(folder / "run.json", saved)
    return Run.open(folder)


def _saved(folder: Path, key: str, entry: dict[str, Any]) -> Saved:
    if not re.fullmatch(r"\w+", key):
        raise ValueError(key)
    check_layout(entry["task"], _Task, "task")
    task, where = Task.from_json(entry["task"]), f"in {folder / 'run.json'}"
    check_number(f"length {where}", task.length, least=2, most=MAX_LENGTH, whole=True)
    check_number(f"sample_rate_hz {where}", task.card.sample_rate_hz, optional=True)
    check_number(f"center_hz {where}", task.card.center_hz, least=-math.inf, optional=True)
    check_importable(str(entry["model"]["_target_"]), folder)
    weights = folder / "weights" / f"{key}.safetensors"
    return Saved(Architecture.from_json(entry["model"]), task, weights, entry["checksum"])
