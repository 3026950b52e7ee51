"""A fit: one model trained on some frames, named by everything that changes its result."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import torch

from sigsift.data.filters import AllSnr, SingleSnr, SnrSubset
from sigsift.data.module import FrameDataModule
from sigsift.errors import check_number
from sigsift.files import digest
from sigsift.models.architecture import Architecture
from sigsift.models.classifier import Classifier, Task
from sigsift.models.recipe import Recipe, Schedule
from sigsift.training.pretrained import Pretrained
from sigsift.transforms.transform import Transform

ENGINE_VERSION = 1  # raise it when a change to training, outside models/ and transforms/, changes results
WIDE_FRAMES = 1024


@dataclass(frozen=True, eq=False)
class Fit:
    data: SnrSubset
    model: Architecture
    transform: Transform = field(default_factory=Transform)
    recipe: Recipe = field(default_factory=Recipe)
    seed: int = 0
    start: "Fit | Pretrained | None" = None
    trainer: dict[str, Any] | None = None
    """The options of a plain Lightning Trainer, to use one instead of the pack."""
    candidate: bool = False
    """Only the scores are wanted, so the weights are kept just while a later fit starts from them."""
    scored_at: float | None = None
    """Score at this SNR alone. Scoring a short fine-tune at every SNR can cost far more than training it."""

    @classmethod
    def of(cls, dataset: FrameDataModule, model: Architecture, transform: Transform, recipe: Recipe) -> Self:
        """The fit on all SNRs, and on the classes that the transform leaves observable."""
        observable = dataset.keep_classes(transform.observable(dataset.card, dataset.classes))
        return cls(AllSnr(observable), model, transform, recipe)

    def __post_init__(self) -> None:
        check_number("seed", self.seed, least=0, whole=True)

    def on_snr(self, snr_db: float) -> Self:
        return replace(self, data=SingleSnr(self.data.dataset, snr_db))

    def on_snrs(self, snrs: Iterable[float], *, fraction: float = 1.0, hold_out: bool = False) -> Self:
        data = SnrSubset(self.data.dataset, snrs, fraction=fraction, draw=self.seed, hold_out=hold_out)
        return replace(self, data=data)

    @cached_property
    def key(self) -> str:
        model = [self.model.to_json(), self.model.code, self.task.to_json()]
        start = self.start and self.start.key
        data = [self.data.fingerprint, self.scored_at]
        return digest([ENGINE_VERSION, data, model, self.seed, start, self.trainer])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fit) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        snrs = (
            "all SNRs" if self.on_all_snrs else ", ".join(f"{snr:g}" for snr in self.data.train_snrs) + " dB"
        )
        return f"{self.model.kind.__name__} on {snrs}"

    @property
    def task(self) -> Task:
        return Task.of(self.data, self.transform, self.recipe)

    @property
    def on_all_snrs(self) -> bool:
        return self.data.train_snrs == self.data.snrs

    @cached_property
    def train_frames(self) -> int:
        return len(self.data.rows("train"))

    @property
    def batch_size(self) -> int:
        return max(2, min(self.recipe.batch_size, self.train_frames))

    @property
    def wide(self) -> bool:
        """Whether the fit takes several CPU threads.

        The thread count changes the rounding of sums, so it follows from the fit and not from its company.
        """
        return self.on_all_snrs and self.train_frames >= WIDE_FRAMES

    def schedule(self) -> Schedule:
        steps_per_epoch = -(-self.train_frames // self.batch_size)
        return Schedule(self.recipe, steps_per_epoch, single_snr=len(self.data.train_snrs) == 1)

    @property
    def expected_frames(self) -> int:
        return self.schedule().expected_steps * self.batch_size

    def seed_for(self, purpose: object) -> int:
        """Fits that share `seed` share their random numbers, which sharpens comparisons between them."""
        return int(digest([self.seed, purpose])[:15], 16)

    def build(self) -> Classifier:
        """The untrained model, leaving the caller's random state as it was."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed_for("weights"))
            model = self.model.build(self.task)
            if not isinstance(self.start, Fit):
                model.prepare(self.data)
        if isinstance(self.start, Pretrained):
            self.start.copy_into(model)
        return model
