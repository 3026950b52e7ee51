"""The base of every dataset: its conversion into a frame store, its narrowing and its split."""

import errno
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, overload

import numpy as np
from filelock import FileLock

from sigsift.data.module.base import FrameDataModule, Part
from sigsift.data.module.views import choose_classes, relabel
from sigsift.data.splits import SPLITS, split_frames
from sigsift.data.store import FORMAT_VERSION, SNR_DECIMALS, Chunk, DamagedStore, Store, cells, write_store
from sigsift.errors import UserError, check_number
from sigsift.files import default_cache, digest


class _SnrsOption:
    """As an argument `snrs` asks for some SNRs, and as an attribute it tells those that the set has."""

    @overload
    def __get__(self, data: None, owner: type) -> None: ...
    @overload
    def __get__(self, data: "StoredDataModule", owner: type) -> tuple[float, ...]: ...
    def __get__(self, data: "StoredDataModule | None", owner: type) -> tuple[float, ...] | None:
        return None if data is None else data._snrs

    def __set__(self, data: "StoredDataModule", wanted: Sequence[float] | None) -> None:
        data.wanted_snrs = wanted


@dataclass(kw_only=True, eq=False, repr=False)
class StoredDataModule(FrameDataModule):
    """A dataset that is converted into a frame store on first use.

    A subclass supplies `card`, `identity` and `chunks`. To add options, make it a dataclass like this one.
    """

    cache: str | Path | None = None
    split: str = "blocks"
    snrs: _SnrsOption = _SnrsOption()
    """Use only these SNRs."""
    keep: Sequence[str] | None = None
    """Use only these classes."""
    frames_per_cell_limit: int | None = None
    """Use only the first frames of each (class, SNR) cell."""

    class_order: ClassVar[tuple[str, ...]] = ()
    """The dataset's own order of classes, if it has one. Otherwise they are sorted by name."""
    default_snrs: ClassVar[range | None] = None
    """Set by a dataset that adds the noise itself. It makes its frames at `wanted_snrs`, by default these."""

    def __post_init__(self) -> None:
        super().__init__()
        self.wanted_snrs: Sequence[float] | None
        """The option `snrs`."""
        if self.default_snrs is not None:
            self.wanted_snrs = _snrs_to_make(
                self.default_snrs if self.wanted_snrs is None else self.wanted_snrs
            )
        if self.split not in tuple(SPLITS):
            raise UserError(f"There is no split {self.split!r}. Set dataset.split to {', '.join(SPLITS)}.")
        limit = self.frames_per_cell_limit
        if limit is not None and not (isinstance(limit, int) and limit > 0):
            raise UserError(f"dataset.frames_per_cell_limit is {limit!r}. Give a whole number above zero.")
        # A worker process may have another working directory or environment.
        self.cache = Path(self.cache or default_cache()).expanduser().absolute()

    @abstractmethod
    def identity(self) -> object:
        """Plain data that changes whenever `chunks` would. It names the store, and must be quick."""

    @abstractmethod
    def chunks(self) -> Iterator[Chunk]: ...

    def options_beyond(self, base: type) -> dict[str, object]:
        """The options that this dataset has and `base` has not."""
        inherited = {option.name for option in fields(base)}
        return {
            option.name: getattr(self, option.name) for option in fields(self) if option.name not in inherited
        }

    @property
    def source(self) -> str:
        """What error messages call the data."""
        return self.card.name

    @property
    def binned(self) -> bool:
        """Whether the SNRs are bins of a continuous measure, where a few thin cells are no mistake."""
        return False

    @cached_property
    def store(self) -> Store:
        name = digest([type(self).__qualname__, self.identity(), FORMAT_VERSION])
        path = Path(self.cache or default_cache()) / "stores" / f"{name}.h5"
        try:
            return Store(path)
        except DamagedStore:
            return self._convert(path)

    def _convert(self, path: Path) -> Store:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # One process converts while the others wait. The lock also shows that any scratch file is stale.
            with FileLock(lock := path.with_suffix(".lock")):
                try:
                    return Store(path)
                except DamagedStore:
                    for stale in path.parent.glob(f".*.{path.name}"):
                        stale.unlink()
                    write_store(path, self.chunks(), self.source)
                finally:
                    with suppress(OSError):  # Windows keeps a file that is open.
                        lock.unlink()
        except OSError as error:
            fix = "Free some space, or set" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Set"
            raise UserError(
                f"Cannot write the frame store in {path.parent}: {error.strerror or error}. "
                f"{fix} cache= to another folder."
            ) from error
        return Store(path)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        rank = {name: index for index, name in enumerate(self.class_order)}
        classes = tuple(sorted(self.store.classes, key=lambda name: rank.get(name, len(rank))))
        return classes if self.keep is None else choose_classes(classes, np.ravel(self.keep).tolist())

    @property
    def length(self) -> int:
        return self.store.length

    @cached_property
    def labels(self) -> np.ndarray:
        return relabel(self.store.labels, self.store.classes, self.classes)

    @property
    def snr_db(self) -> np.ndarray:
        return self.store.snr_db

    @cached_property
    def fingerprint(self) -> str:
        card, classes = self.card, [name.casefold() for name in self.classes]
        # These steer augmentation and transforms, so they change a fit just as the frames do.
        traits = [card.domain, card.symmetries, card.sample_rate_hz, card.center_hz]
        return digest([self.store.digest, classes, self.snrs, len(self._usable), self.split, traits])

    def rows(self, part: Part) -> np.ndarray:
        rows: np.ndarray = self._usable if part == "all" else self._parts[part]
        return rows.copy()

    def read(self, rows: np.ndarray) -> np.ndarray:
        try:
            return self.store.read(rows)
        except DamagedStore:
            damaged = vars(self).pop("store")
            damaged.path.unlink(missing_ok=True)
            if self.store.digest != damaged.digest:
                raise UserError(
                    f"{self.source} changed while it was in use. Run the command again."
                ) from None
            return self.store.read(rows)

    @cached_property
    def _snrs(self) -> tuple[float, ...]:
        present = np.unique(self.snr_db[self.labels >= 0]).tolist()
        wanted = present if self.wanted_snrs is None else values_of(self.wanted_snrs)
        missing = [snr for snr in wanted if snr not in present]
        if missing or not wanted:
            cause = f"{self.source} has no frames at {missing[0]} dB" if missing else "dataset.snrs is empty"
            raise UserError(f"{cause}. Choose from {', '.join(f'{snr:g}' for snr in present)}.")
        return tuple(snr for snr in present if snr in wanted)

    @cached_property
    def _usable(self) -> np.ndarray:
        rows = np.flatnonzero((self.labels >= 0) & np.isin(self.snr_db, self.snrs))
        if self.frames_per_cell_limit is None:
            return rows
        first = [cell[: self.frames_per_cell_limit] for cell in cells(self.labels[rows], self.snr_db[rows])]
        return np.sort(rows[np.concatenate(first)])

    @cached_property
    def _parts(self) -> dict[str, np.ndarray]:
        rows, groups = self._usable, self.store.groups
        parts = split_frames(
            self.split,
            self.classes,
            self.labels[rows],
            self.snr_db[rows],
            None if groups is None else groups[rows],
            spare_thin_cells=self.binned,
        )
        return {part: rows[positions] for part, positions in parts.items()}


def values_of(option: object) -> list[Any]:
    """An option's values as plain Python, whether it holds one or several."""
    return [
        value.item() if isinstance(value, np.generic) else value for value in np.array(option, object).flat
    ]


def _snrs_to_make(option: Sequence[float]) -> list[float]:
    if not (wanted := values_of(option)):
        raise UserError("dataset.snrs is empty. Give SNRs in dB, such as dataset.snrs=[0,10].")
    for snr_db in wanted:
        check_number("Each of dataset.snrs", snr_db, least=-100, most=100)
    return sorted({round(float(snr_db), SNR_DECIMALS) + 0.0 for snr_db in wanted})
