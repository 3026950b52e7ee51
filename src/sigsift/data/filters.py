"""DataModules that train on part of a dataset. Each is tested on the whole test part."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from sigsift.card import Card
from sigsift.data.layouts import NO_SNRS
from sigsift.data.module import FrameDataModule, Part, View
from sigsift.data.store import cells
from sigsift.errors import UserError, check_number
from sigsift.files import digest
from sigsift.result import snr_key

HELD_OUT = 0.2


class SnrSubset(View):
    """Train and validate on the frames of some SNRs.

    `fraction` keeps a random share of each (class, SNR) cell's training frames, and `draw` says which.
    `hold_out` sets the last fifth of each cell's training frames aside, for a search to score on.
    """

    def __init__(
        self,
        dataset: FrameDataModule,
        snrs: Iterable[float],
        *,
        fraction: float = 1.0,
        draw: int = 0,
        hold_out: bool = False,
    ) -> None:
        super().__init__(dataset)
        check_number("The fraction of frames", fraction, most=1)
        self.train_snrs = choose_snrs(dataset, snrs)
        self.fraction, self.draw, self.hold_out = float(fraction), draw if fraction < 1 else 0, hold_out

    @property
    def snrs(self) -> tuple[float, ...]:
        return self.dataset.snrs

    @property
    def fingerprint(self) -> str:
        selection = [self.train_snrs, self.fraction, self.draw, self.hold_out]
        return digest([self.dataset.fingerprint, self.classes, selection])

    def rows(self, part: Part) -> np.ndarray:
        rows = self.dataset.rows(part)
        if part in ("test", "all"):
            return rows
        rows = rows[np.isin(self.snr_db[rows], self.train_snrs)]
        if part == "validation" or (self.fraction == 1 and not self.hold_out):
            return rows
        random = np.random.default_rng(self.draw)
        pools = [cell[: _kept(cell) - 1] if self.hold_out else cell for cell in self._cells(rows)]
        # Rounding the running total keeps the whole at its share, however small the cells are.
        totals = np.ceil(self.fraction * np.cumsum([0, *map(len, pools)]) - 1e-9).astype(int)
        drawn = [random.permutation(pool)[:count] for pool, count in zip(pools, np.diff(totals), strict=True)]
        return np.sort(np.concatenate(drawn))

    def scoring_rows(self) -> np.ndarray:
        """The rows, at every SNR, on which a strategy may compare this fit with others."""
        if not self.hold_out:
            return self.dataset.rows("validation")
        return np.concatenate([cell[_kept(cell) :] for cell in self._cells(self.dataset.rows("train"))])

    def _cells(self, rows: np.ndarray) -> list[np.ndarray]:
        return [rows[cell] for cell in cells(self.labels[rows], self.snr_db[rows])]


class AllSnr(SnrSubset):
    def __init__(self, dataset: FrameDataModule) -> None:
        super().__init__(dataset, dataset.snrs)


class SingleSnr(SnrSubset):
    def __init__(self, dataset: FrameDataModule, snr_db: float) -> None:
        super().__init__(dataset, [snr_db])


class UniformFraction(SnrSubset):
    """A share of the training frames, drawn evenly from all classes and SNRs."""

    def __init__(self, dataset: FrameDataModule, fraction: float, draw: int = 0) -> None:
        super().__init__(dataset, dataset.snrs, fraction=fraction, draw=draw)


class SnrAsClass(AllSnr):
    """All frames, labelled by their SNR: what the SNR estimator learns from."""

    @property
    def card(self) -> Card:
        return replace(self.dataset.card, symmetries=("conjugate", "reverse"), channels_hz={})

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(map(snr_key, self.snrs))

    @cached_property
    def labels(self) -> np.ndarray:
        return np.searchsorted(self.snrs, self.snr_db)


def choose_snrs(dataset: FrameDataModule, snrs: Iterable[float]) -> tuple[float, ...]:
    """Some of a dataset's SNRs, in order, or an error that names the one that it lacks."""
    wanted, present = list(snrs) if isinstance(snrs, Iterable) else [snrs], dataset.snrs
    missing = [snr for snr in wanted if snr not in present]
    if missing or not wanted:
        cause = f"{dataset.card.name} has no frames at {missing[0]} dB" if missing else "No SNR is named"
        if dataset.card.snr_meaning == NO_SNRS:
            raise UserError(f"{cause}: it has no SNR labels. Save them as snr, or use strategy=all_snr.")
        raise UserError(f"{cause}. Choose from {', '.join(map(snr_key, present))}.")
    return tuple(snr for snr in present if snr in wanted)


def _kept(cell: np.ndarray) -> int:
    """Where a cell's held-out frames begin. Training stops one frame earlier, as neighbours may overlap."""
    return max(2, len(cell) - max(1, round(HELD_OUT * len(cell))))
