"""HisarMod2019.1: 26 modulations in CSV files."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from sigsift.card import Card
from sigsift.data.layouts import as_iq
from sigsift.data.source import FileDataModule
from sigsift.data.store import Chunk

_FAMILIES = (
    ("BPSK", "QPSK", "8PSK", "16PSK", "32PSK", "64PSK"),
    ("4QAM", "8QAM", "16QAM", "32QAM", "64QAM", "128QAM", "256QAM"),
    ("2FSK", "4FSK", "8FSK", "16FSK"),
    ("4PAM", "8PAM", "16PAM"),
    ("AM-DSB", "AM-DSB-SC", "AM-USB", "AM-LSB", "FM", "PM"),
)
CODES = {
    10 * place + family: name for family, names in enumerate(_FAMILIES) for place, name in enumerate(names)
}
_LINES_A_CHUNK = 512
_MAX_LINE = 2**18


class HisarMod(FileDataModule):
    """Each of Train/ and Test/ has a row a frame in three files: 1,024 values `a+bi`, a code and an SNR.

    Both are pooled and split like any other set, because the published division has no validation part.
    """

    # No symmetry: conjugating or reversing a frame turns AM-USB into AM-LSB.
    card = Card(name="hisarmod", origin="published", credit="Tekbıyık et al., IEEE DataPort")
    expects = "the HisarMod2019.1 folder, with Train/train_data.csv and the rest, or its Train or Test folder"
    offered_at = "IEEE DataPort, https://doi.org/10.21227/8k12-2g70"
    class_order = tuple(CODES.values())

    def files_at(self, path: Path) -> list[Path]:
        stems = [folder / part for part in ("train", "test") for folder in (path / part.title(), path)]
        sets = [[Path(f"{stem}_{kind}.csv") for kind in ("data", "labels", "snr")] for stem in stems]
        return [file for files in sets if any(map(Path.exists, files)) for file in files] or sets[0]

    def parse(self, files: list[Path]) -> Iterator[Chunk]:
        for data, labels, snrs in zip(files[::3], files[1::3], files[2::3], strict=True):
            codes, snr_db = _numbers(labels), _numbers(snrs)
            if unknown := set(codes.tolist()) - CODES.keys():
                raise ValueError(f"{labels.name} has the unknown class code {min(unknown):g}")
            names, start = np.array([CODES[code] for code in codes.tolist()]), 0
            for frames in _frames(data):
                rows = slice(start, start := start + len(frames))
                if not start <= len(names) == len(snr_db):
                    break
                yield Chunk(frames, names[rows], snr_db[rows])
            if not start == len(names) == len(snr_db):
                raise ValueError(f"{data.name}, {labels.name} and {snrs.name} differ in their number of rows")


def _numbers(path: Path) -> np.ndarray:
    try:
        return np.array(path.read_text("utf-8-sig").replace(",", " ").split(), np.float64)
    except ValueError as error:
        raise ValueError(f"{path.name} holds more than numbers ({error})") from error


def _frames(path: Path) -> Iterator[np.ndarray]:
    with path.open(encoding="utf-8-sig") as file:
        lines = (
            line.replace("i", "j") for line in iter(lambda: file.readline(_MAX_LINE), "") if line.strip()
        )
        while block := list(islice(lines, _LINES_A_CHUNK)):
            try:
                yield as_iq(np.loadtxt(block, np.complex64, comments=None, delimiter=",", ndmin=2))
            except ValueError as error:
                raise ValueError(
                    f"the rows of {path.name} are not equally long lists of a+bi, separated by commas"
                ) from error
