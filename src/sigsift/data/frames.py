"""A user's own labelled frames."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from sigsift.card import SYMMETRIES, Card, Symmetry
from sigsift.data.containers import open_container
from sigsift.data.layouts import NO_SNRS, read_chunks, read_groups, read_labels, read_snrs
from sigsift.data.source import FileDataModule
from sigsift.data.splits import MIN_CELL
from sigsift.data.store import SNR_DECIMALS, Chunk
from sigsift.errors import UserError, check_choice, check_number
from sigsift.signals.channels import CHANNELS_HZ

DEFAULT_BIN_DB = 2.0
_WIDTHS_HZ = {name.split("_")[0]: high - low for name, (low, high) in CHANNELS_HZ.items()}


@dataclass(kw_only=True, eq=False, repr=False)
class UserFrames(FileDataModule):
    """An .npz or HDF5 file with frames `X`, labels `y`, and optionally `snr` and `groups`."""

    class_names: Sequence[str] | None = None
    """Names for integer or one-hot labels."""
    snr_bin_db: float | None = None
    """Round SNRs to this step. By default only continuous ones are rounded, to 2 dB."""
    domain: Literal["time", "frequency"] | None = None
    """By default "frequency" if every class is a radio channel, such as wifi_2437."""
    symmetries: Sequence[Symmetry] = ()
    sample_rate_hz: float | None = None
    center_hz: float | None = None

    expects = "an .npz or HDF5 file with the arrays X, y and snr"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("dataset.domain", self.domain, (None, "time", "frequency"))
        if not isinstance(self.symmetries, list | tuple) or set(self.symmetries) - set(SYMMETRIES):
            raise UserError(f"dataset.symmetries must be a list of some of {', '.join(SYMMETRIES)}.")
        if not isinstance(self.class_names, list | tuple | None):
            raise UserError("dataset.class_names must be a list, such as [BPSK,QPSK].")
        check_number("dataset.snr_bin_db", self.snr_bin_db, optional=True)
        check_number("dataset.sample_rate_hz", self.sample_rate_hz, optional=True)
        check_number("dataset.center_hz", self.center_hz, least=0, optional=True)

    @cached_property
    def card(self) -> Card:
        channels = {name: edges for name in self.classes if (edges := _channel_edges(name))}
        return Card(
            name="frames",
            snr_meaning=self._snr_labels[0],
            domain=self.domain or ("frequency" if len(channels) == len(self.classes) else "time"),
            symmetries=tuple(sorted(set(self.symmetries))),
            sample_rate_hz=self.sample_rate_hz,
            center_hz=self.center_hz,
            channels_hz=channels,
        )

    @property
    def binned(self) -> bool:
        return self._snr_labels[1] is not None

    @cached_property
    def _snr_labels(self) -> tuple[str, float | None]:
        """What the SNR labels mean, and the width of their bins if they are binned."""
        with self.reading(), open_container(self.files[0]) as file:
            snr_db = read_snrs(file)
        if snr_db is None:
            return NO_SNRS, None
        step = self.snr_bin_db or (DEFAULT_BIN_DB if is_continuous(snr_db) else None)
        return ("as labelled" if step is None else f"as labelled, in {step:g} dB bins"), step

    def identity(self) -> object:
        return [super().identity(), self.class_names, self.snr_bin_db]

    def parse(self, files: list[Path]) -> Iterator[Chunk]:
        with open_container(files[0]) as file:
            labels, snr_db = read_labels(file, self.class_names), read_snrs(file)
            if snr_db is None:
                snr_db = np.zeros(len(labels))
            elif step := self._snr_labels[1]:
                snr_db = bin_snrs(snr_db, step, MIN_CELL * len({name.casefold() for name in set(labels)}))
            yield from read_chunks(file, labels, snr_db, read_groups(file))


def _channel_edges(name: str) -> tuple[float, float] | None:
    match = re.fullmatch(rf"({'|'.join(_WIDTHS_HZ)})_(\d{{3,4}})", name.lower())
    if match is None:
        return None
    center_hz, width_hz = int(match[2]) * 1e6, _WIDTHS_HZ[match[1]]
    return center_hz - width_hz / 2, center_hz + width_hz / 2


def is_continuous(snr_db: np.ndarray) -> bool:
    """Whether SNRs look measured or drawn from a range, and not chosen from a list."""
    distinct = np.unique(np.round(snr_db, SNR_DECIMALS))
    if len(distinct) <= 8 or (distinct % 1 == 0).all():
        return False
    return bool(len(distinct) > len(snr_db) / 2 or np.median(np.diff(distinct)) < 0.24)


def bin_snrs(snr_db: np.ndarray, step_db: float, enough: int) -> np.ndarray:
    """Round to a step. The thin tails of a distribution join the nearest bin that has `enough` frames."""
    bins, inverse, counts = np.unique(
        np.floor(snr_db / step_db + 0.5), return_inverse=True, return_counts=True
    )
    full = bins[counts >= enough]
    if counts[counts >= enough].sum() >= 0.75 * len(snr_db):
        bins = full[np.searchsorted((full[1:] + full[:-1]) / 2, bins)]
    binned: np.ndarray = step_db * bins[inverse]
    return binned
