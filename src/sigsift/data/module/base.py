"""What training asks of any dataset, and the loaders that a plain Trainer gets from it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, Dataset

from sigsift.card import Card

Part = Literal["train", "validation", "test", "all"]
Batch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


class FrameDataModule(pl.LightningDataModule, ABC):
    """Labelled frames, addressed by row. A view keeps its dataset's row numbers and uses fewer of them."""

    batch_size: int = 256

    @property
    @abstractmethod
    def card(self) -> Card: ...

    @property
    @abstractmethod
    def classes(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def length(self) -> int:
        """Samples in a frame."""

    @property
    @abstractmethod
    def labels(self) -> np.ndarray:
        """Each row's index into `classes`, or −1 if its class was dropped."""

    @property
    @abstractmethod
    def snr_db(self) -> np.ndarray:
        """Each row's SNR label."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A digest of the frames, their labels, the split and any narrowing, but not of where they lie."""

    @abstractmethod
    def rows(self, part: Part) -> np.ndarray:
        """A part's rows, sorted. "all" is every usable frame, gaps included, and needs no split."""

    @abstractmethod
    def read(self, rows: np.ndarray) -> np.ndarray:
        """The frames (n, 2, L) of some rows, in any order."""

    @property
    def snrs(self) -> tuple[float, ...]:
        return tuple(np.unique(self.snr_db[self.rows("all")]).tolist())

    def keep_classes(self, names: Iterable[str]) -> "FrameDataModule":
        """A view of some classes, in this dataset's order. Their frames stay in the same parts."""
        from sigsift.data.module.views import SomeClasses  # which is a subclass of this one

        return SomeClasses(self, names)

    def suited_to(self, card: Card, length: int) -> "FrameDataModule":
        """This data as a model that was trained on `card` needs it, if it can be framed in several ways."""
        return self

    def train_dataloader(self) -> DataLoader[Any]:
        return self._loader("train")

    def val_dataloader(self) -> DataLoader[Any]:
        return self._loader("validation")

    def test_dataloader(self) -> DataLoader[Any]:
        return self._loader("test")

    def _loader(self, part: Part) -> DataLoader[Any]:
        # An ordinary sampler over single frames, which Lightning can swap for a distributed one.
        return DataLoader(Frames(self, part), self.batch_size, shuffle=part == "train", collate_fn=tuple)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the options alone: another process opens the store for itself."""
        cached = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        return {name: value for name, value in vars(self).items() if name not in cached} | {"trainer": None}


class Frames(Dataset[Any]):
    """One part as a torch dataset of (frames, labels, snr_db), read a batch at a time."""

    def __init__(self, data: FrameDataModule, part: Part) -> None:
        self.data, self.rows = data, data.rows(part)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, ...]:
        return tuple(column[0] for column in self.__getitems__([index]))

    def __getitems__(self, indices: list[int]) -> Batch:
        rows = self.rows[indices]
        return (
            torch.from_numpy(self.data.read(rows)),
            torch.from_numpy(self.data.labels[rows]),
            torch.from_numpy(self.data.snr_db[rows]).float(),
        )
