"""The many ways to save frames, labels and SNRs, brought to one."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from sigsift.data.containers import BLOCK_VALUES, Container, LazyArray
from sigsift.data.store import MAX_CLASSES, MAX_LENGTH, Chunk
from sigsift.errors import UserError

FRAME_NAMES = ("X", "frames", "iq")
LABEL_NAMES = ("y", "labels", "label")
SNR_NAMES = ("snr", "snr_db", "snrs", "Z")
MAX_SNR_DB = 1000
NO_SNRS = "no SNR labels, so all are 0"  # as a card's `snr_meaning`


def as_iq(block: np.ndarray) -> np.ndarray:
    """Frames as real (n, 2, L), from that, (n, L, 2) or complex (n, L). Axes of size one are dropped."""
    if block.dtype.kind not in "iufc":
        raise ValueError(f"its frames hold {block.dtype}, not numbers")
    shape = tuple(size for size in block.shape[1:] if size != 1)
    block = block.reshape(len(block), *shape)
    if block.dtype.kind == "c" and len(shape) == 1:
        return np.stack([block.real, block.imag], axis=1)
    if block.dtype.kind == "c" or len(shape) != 2 or shape.count(2) != 1:
        raise ValueError(
            f"a frame is {block.dtype} of shape {shape}, but must be real (2, L) or (L, 2), or complex (L,)"
        )
    if block.dtype.kind == "u":  # offset binary, as an RTL-SDR gives
        block = block - 2.0 ** (8 * block.itemsize - 1)
    return block if shape[0] == 2 else block.transpose(0, 2, 1)


def as_float32(frames: np.ndarray, exponent: int = 0) -> np.ndarray:
    """Scale by 2 ** exponent, which loses no digit. The store refuses whatever overflows."""
    with np.errstate(over="ignore", invalid="ignore"):
        return (np.ldexp(frames, exponent) if exponent else frames).astype(np.float32, copy=False)


def as_text(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode().strip()
    if isinstance(label, int | float):
        if not float(label).is_integer():
            raise ValueError(f"the label {label} is neither a name nor a whole number")
        return str(int(label))
    if not isinstance(label, str):
        raise ValueError("its labels are neither names nor whole numbers")
    return label.strip()


def read_labels(file: Container, class_names: Sequence[str] | None = None) -> np.ndarray:
    """Each frame's class name. Integer and one-hot labels index `class_names`, or else are the names."""
    count = file.require(*FRAME_NAMES).shape[0]
    array = file.require(*LABEL_NAMES)
    width = math.prod(array.shape[1:])
    if array.shape[0] == count and 1 < width <= MAX_CLASSES:
        labels = np.concatenate([_hot_index(block) for block in array.blocks(BLOCK_VALUES // width)])
    else:
        labels = _column(array, count)
    distinct, inverse = np.unique(labels, return_inverse=True)
    names = [as_text(label) for label in distinct[: MAX_CLASSES + 1].tolist()]
    if len(names) > MAX_CLASSES or not all(0 < len(name) <= 100 and name.isprintable() for name in names):
        raise ValueError(f"its labels must be at most {MAX_CLASSES:,} names of 1 to 100 printable characters")
    if class_names is not None:
        table = {str(index): str(name) for index, name in enumerate(class_names)}
        if unnamed := [name for name in names if name not in table]:
            raise ValueError(f"the label {unnamed[0]} is not an index into the {len(table)} class names")
        names = [table[name] for name in names]
    return np.array(names, object).take(inverse)


def _hot_index(block: np.ndarray) -> np.ndarray:
    block = block.reshape(len(block), -1)
    if (
        block.dtype.kind not in "biuf"
        or not ((block != 0).sum(axis=1) == 1).all()
        or (block.max(axis=1) != 1).any()
    ):
        raise ValueError("its labels have several columns, but not a single 1 among zeros in every row")
    index: np.ndarray = block.argmax(axis=1)
    return index


def _column(array: LazyArray, count: int) -> np.ndarray:
    if math.prod(array.shape) != count or max(array.shape) != count:
        raise ValueError(f"{array.name} has the shape {array.shape}, but there are {count:,} frames")
    return array.whole().ravel()


def read_snrs(file: Container) -> np.ndarray | None:
    array = file.find(*SNR_NAMES)
    if array is None:
        return None
    column = _column(array, file.require(*FRAME_NAMES).shape[0])
    if column.dtype.kind == "c":
        raise ValueError(f"{array.name} is complex, and SNRs are real")
    snr_db = column.astype(np.float64)
    if (odd := np.flatnonzero(~(np.abs(snr_db) <= MAX_SNR_DB))).size:
        raise UserError(
            f"Frame {odd[0]} has an SNR of {snr_db[odd[0]]} dB. Give every frame a finite SNR in dB."
        )
    return snr_db


def read_groups(file: Container) -> np.ndarray | None:
    array = file.find("groups")
    if array is None:
        return None
    return np.unique(_column(array, file.require(*FRAME_NAMES).shape[0]), return_inverse=True)[1]


def read_chunks(
    file: Container, labels: np.ndarray, snr_db: np.ndarray, groups: np.ndarray | None = None
) -> Iterator[Chunk]:
    """The file's frames, joined to what was read about them."""
    array = file.require(*FRAME_NAMES)
    values = math.prod(array.shape[1:])
    if values > 2 * MAX_LENGTH:
        raise ValueError(
            f"{array.name} has the shape {array.shape}, past the limit of {MAX_LENGTH:,} samples"
        )
    start, exponent = 0, None
    for block in array.blocks(max(1, BLOCK_VALUES // values)):
        frames, rows = as_iq(block), slice(start, start + len(block))
        if exponent is None and frames.any():
            exponent = _rescue_exponent(frames)
        frames = as_float32(frames, exponent or 0)
        yield Chunk(frames, labels[rows].astype(str), snr_db[rows], None if groups is None else groups[rows])
        start = rows.stop


def _rescue_exponent(frames: np.ndarray) -> int:
    """Zero, unless the scale is so extreme that a frame's power would not be safe in float32."""
    exponent = math.frexp(max(float(frames.max()), -float(frames.min())))[1]
    return -exponent if abs(exponent) > 16 else 0


def labelled_chunks(file: Container, class_names: Sequence[str] | None = None) -> Iterator[Chunk]:
    """The chunks of a published set, which always has SNRs."""
    snr_db = read_snrs(file)
    if snr_db is None:
        raise ValueError("it has no array of SNRs")
    return read_chunks(file, read_labels(file, class_names), snr_db)
