"""Open a recording in whichever format its name says: SigMF, two-channel WAV or raw I/Q."""

import sys
import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from sigsift.errors import UserError, check_flag, check_number
from sigsift.runtime import sigmf_input
from sigsift.runtime.recording import Opener, Recording, Segment, check_whole, opener_of, printable, reading
from sigsift.runtime.samples import SHORT_NAMES, SampleType

STANDARD_INPUT = "-"
MAX_HZ = 1e12  # SigMF's limit


@dataclass(frozen=True)
class Stated:
    """What the user says about a recording. It overrides the recording's own metadata."""

    datatype: str | None = None
    sample_rate_hz: float | None = None
    center_hz: float | None = None
    checksum: bool = False
    """Whether to check a SigMF recording's SHA-512."""
    prefix: str = ""
    """What messages put before the name of an option, such as "dataset."."""

    def __post_init__(self) -> None:
        check_number(f"{self.prefix}sample_rate_hz", self.sample_rate_hz, most=MAX_HZ, optional=True)
        check_number(f"{self.prefix}center_hz", self.center_hz, least=-MAX_HZ, most=MAX_HZ, optional=True)
        check_flag(f"{self.prefix}checksum", self.checksum)

    def rate_or(self, own_hz: float | None, cause: str) -> float:
        if not (rate_hz := self.sample_rate_hz or own_hz):
            raise UserError(f"{cause}. Add {self.prefix}sample_rate_hz=, such as 20e6.")
        check_number("The sample rate", rate_hz, least=1e-3)
        return rate_hz


def open_recording(source: str | Path, stated: Stated) -> Recording:
    """`source` is a file, or "-" for raw I/Q on standard input."""
    path = Path(source).expanduser()
    if not path.exists() and Path(f"{path}{sigmf_input.META}").exists():
        path = Path(f"{path}{sigmf_input.META}")
    if source != STANDARD_INPUT and (path.is_dir() or not path.exists()):
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise UserError(f"{path} {cause}. Name a SigMF recording, an I/Q WAV file or a raw I/Q file.")
    with reading(str(path)):
        if path.name.lower().endswith(sigmf_input.SUFFIXES):
            return _sigmf(path, stated)
        if stated.checksum:
            raise UserError(f"Only SigMF holds a checksum, and {path} is not SigMF. Leave checksum out.")
        if source == STANDARD_INPUT:
            return _raw("Standard input", None, lambda: nullcontext(sys.stdin.buffer), stated)
        if path.suffix.lower() == ".wav":
            return _wav(path, stated)
        return _raw(str(path), path, opener_of(path), stated)


def _raw(name: str, path: Path | None, opener: Opener, stated: Stated) -> Recording:
    suffix = path.suffix.lower()[1:] if path else ""
    if stated.datatype is None and suffix not in SHORT_NAMES:
        rate = "" if stated.sample_rate_hz else f", and {stated.prefix}sample_rate_hz="
        raise UserError(
            f"{name} is raw I/Q, so its sample type is unknown. "
            f"Add {stated.prefix}datatype= with cf32, cf64, cs16, cs8 or cu8{rate}."
        )
    datatype = SampleType.named(stated.datatype or suffix, name)
    count = check_whole(name, path.stat().st_size, datatype) if path and path.is_file() else None  # or a pipe
    rate_hz = stated.rate_or(None, f"{name} is raw I/Q, so its sample rate is unknown")
    segment = Segment(0, count, 0, stated.center_hz)
    return Recording(name, (path,) if path else (), opener, datatype, rate_hz, (segment,))


def _wav(path: Path, stated: Stated) -> Recording:
    from scipy.io import wavfile

    try:
        with warnings.catch_warnings(action="ignore"):  # of the chunks that SDR programs add
            own_hz, mapped = wavfile.read(path, mmap=True)  # for its layout: pages read count as memory
    except ValueError as error:
        raise UserError(
            f"{path} is empty, truncated, or not a WAV file of 8, 16, 32 or 64 bits: {printable(error)}."
        ) from error
    if mapped.shape[1:] != (2,):
        found = "is real-valued (one channel)" if mapped.ndim == 1 else f"has {mapped.shape[1]} channels"
        raise UserError(f"{path} {found}, and sigsift needs a WAV file of two: I and Q.")
    order = "be" if mapped.dtype.byteorder == ">" else "le"
    datatype = SampleType.named(f"c{mapped.dtype.kind}{8 * mapped.itemsize}_{order}", str(path))
    segment = Segment(0, check_whole(str(path), mapped.nbytes, datatype), mapped.offset, stated.center_hz)
    rate_hz = stated.rate_or(own_hz, f"{path} states no sample rate")
    return Recording(str(path), (path,), opener_of(path), datatype, rate_hz, (segment,))


def _sigmf(path: Path, stated: Stated) -> Recording:
    found = sigmf_input.locate(path)
    about = found.metadata["global"]
    datatype = SampleType.named(stated.datatype or about["core:datatype"], str(path))
    if (channels := about.get("core:num_channels", 1)) != 1:
        raise UserError(f"{path} has {channels} channels, and sigsift reads one. Save each on its own.")
    segments = sigmf_input.segments(found, datatype, stated.center_hz)
    annotations = sigmf_input.annotations(found, segments)
    rate_hz = stated.rate_or(about.get("core:sample_rate"), f"{path} states no sample rate")
    if stated.checksum:
        sigmf_input.verify(found)
    return Recording(str(path), found.files, found.open, datatype, rate_hz, segments, annotations)
