"""Views: DataModules that show a part of another, and copy no frame."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from sigsift.card import Card
from sigsift.data.module.base import FrameDataModule, Part
from sigsift.errors import UserError
from sigsift.files import digest


class View(FrameDataModule):
    """All is as in `dataset`, but for the `rows` and the `fingerprint` that a subclass supplies."""

    def __init__(self, dataset: FrameDataModule) -> None:
        super().__init__()
        self.dataset, self.batch_size = dataset, dataset.batch_size

    @property
    def card(self) -> Card:
        return self.dataset.card

    @property
    def classes(self) -> tuple[str, ...]:
        return self.dataset.classes

    @property
    def length(self) -> int:
        return self.dataset.length

    @property
    def labels(self) -> np.ndarray:
        return self.dataset.labels

    @property
    def snr_db(self) -> np.ndarray:
        return self.dataset.snr_db

    def read(self, rows: np.ndarray) -> np.ndarray:
        return self.dataset.read(rows)


class SomeClasses(View):
    def __init__(self, dataset: FrameDataModule, names: Iterable[str]) -> None:
        super().__init__(dataset)
        self._classes = choose_classes(dataset.classes, names)

    @property
    def card(self) -> Card:
        card = self.dataset.card
        channels = {name: edges for name, edges in card.channels_hz.items() if name in self.classes}
        return replace(card, channels_hz=channels)

    @property
    def classes(self) -> tuple[str, ...]:
        return self._classes

    @cached_property
    def labels(self) -> np.ndarray:
        return relabel(self.dataset.labels, self.dataset.classes, self.classes)

    @cached_property
    def snrs(self) -> tuple[float, ...]:
        return super().snrs

    @property
    def fingerprint(self) -> str:
        kept = [name in self.classes for name in self.dataset.classes]
        return self.dataset.fingerprint if all(kept) else digest([self.dataset.fingerprint, kept])

    def rows(self, part: Part) -> np.ndarray:
        rows = self.dataset.rows(part)
        return rows[np.flatnonzero(self.labels[rows] >= 0)]


def choose_classes(classes: tuple[str, ...], names: Iterable[str]) -> tuple[str, ...]:
    wanted = {str(name).casefold(): name for name in names}
    missing = sorted(wanted.keys() - {name.casefold() for name in classes})
    if missing or not wanted:
        cause = f"The dataset has no class {wanted[missing[0]]}" if missing else "No class is left"
        raise UserError(f"{cause}. Choose from {', '.join(classes)}.")
    return tuple(name for name in classes if name.casefold() in wanted)


def relabel(labels: np.ndarray, old: tuple[str, ...], new: tuple[str, ...]) -> np.ndarray:
    table: np.ndarray = np.array([new.index(name) if name in new else -1 for name in old] + [-1], np.int64)
    return table.take(labels)
