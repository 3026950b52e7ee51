"""A user's own recordings as a training set."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from sigsift.card import Card
from sigsift.data.source import FileDataModule
from sigsift.data.store import MAX_LENGTH, Chunk
from sigsift.errors import UserError, check_choice, check_flag, check_number
from sigsift.runtime import sigmf_input
from sigsift.runtime.formats import MAX_HZ, Stated, open_recording
from sigsift.runtime.frontend import Band, FrontEnd, power
from sigsift.runtime.recording import Annotation, Recording, Segment
from sigsift.runtime.samples import SHORT_NAMES
from sigsift.signals.baseband import add_noise
from sigsift.signals.channels import CHANNELS_HZ
from sigsift.source import code_digest

DEFAULT_LENGTH = 128
RAW_SUFFIXES = (".iq", ".bin", ".dat", ".raw", ".cfile", ".complex", *(f".{name}" for name in SHORT_NAMES))
SUFFIXES = (*sigmf_input.SUFFIXES, ".wav", *RAW_SUFFIXES)


@dataclass(kw_only=True, eq=False, repr=False)
class Recordings(FileDataModule):
    """Recordings that are labelled by their SigMF annotations, or else by the folder that they are in."""

    datatype: str | None = None
    sample_rate_hz: float | None = None
    center_hz: float | None = None
    """These three describe the recordings, and override their metadata."""
    checksum: bool = False
    model_rate_hz: float | None = None
    model_center_hz: float | None = None
    """The band of the frames. By default the recordings' own."""
    frame_length: int | None = None
    frames_per_recording: int = 500
    """At most so many of each class, spread evenly. Each is used at every SNR."""
    stretches: int = 1
    """Cut each recording into so many, which the split then takes for separate recordings."""
    idle_db: float | None = 10.0
    """Where no annotation marks the signal, frames this far below the loud ones are gaps, and left out."""
    remove_dc: bool = True
    domain: Literal["time", "frequency"] | None = None
    """By default "frequency" if every class is one of the 15 channels."""
    seed: int = 0

    expects = "a folder of annotated SigMF recordings, or one with a folder of recordings for each class"
    default_snrs = range(-10, 22, 2)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.stated = Stated(self.datatype, self.sample_rate_hz, self.center_hz, self.checksum, "dataset.")
        check_number("dataset.model_rate_hz", self.model_rate_hz, most=MAX_HZ, optional=True)
        check_number(
            "dataset.model_center_hz", self.model_center_hz, least=-MAX_HZ, most=MAX_HZ, optional=True
        )
        check_number(
            "dataset.frame_length", self.frame_length, least=2, most=MAX_LENGTH, whole=True, optional=True
        )
        check_number("dataset.frames_per_recording", self.frames_per_recording, whole=True)
        check_number("dataset.stretches", self.stretches, most=1000, whole=True)
        check_number("dataset.idle_db", self.idle_db, optional=True)
        check_flag("dataset.remove_dc", self.remove_dc)
        check_choice("dataset.domain", self.domain, (None, "time", "frequency"))
        check_number("dataset.seed", self.seed, least=0, whole=True)

    def suited_to(self, card: Card, length: int) -> "Recordings":
        """These recordings in the frames of a trained model, except where options say otherwise."""
        return replace(
            self,
            snrs=self.wanted_snrs,
            model_rate_hz=self.model_rate_hz or card.sample_rate_hz,
            model_center_hz=card.center_hz if self.model_center_hz is None else self.model_center_hz,
            frame_length=self.frame_length or length,
            domain=card.domain,
        )

    @cached_property
    def recordings(self) -> list[tuple[Recording, str | None]]:
        """Each recording, and the name of the class folder that it is in."""
        if self.path is None or not Path(self.path).exists():
            cause = f"{self.path} does not exist" if self.path else "This dataset reads recordings"
            raise UserError(f"{cause}. Set dataset.path= to {self.expects}.")
        root = Path(self.path)
        found, claimed = [], set[Path]()
        for path in _recordings_under(root) if root.is_dir() else [root]:
            if path not in claimed:  # as the samples of a SigMF pair
                recording, folders = open_recording(path, self.stated), path.relative_to(root).parts[:-1]
                found.append((recording, folders[0] if folders else None))
                claimed.update(recording.files)
        if not found:
            raise UserError(f"{root} holds no recording. Their names end in one of {', '.join(SUFFIXES)}.")
        return found

    @property
    def files(self) -> list[Path]:
        return [file for recording, _ in self.recordings for file in recording.files]

    @cached_property
    def band(self) -> Band:
        rates = sorted({recording.sample_rate_hz for recording, _ in self.recordings})
        if len(rates) > 1 and not self.model_rate_hz:
            raise UserError(
                f"The recordings' rates run from {rates[0]:g} to {rates[-1]:g} Hz. "
                f"Choose one for the model, as in dataset.model_rate_hz={rates[0]:g}."
            )
        centers = {segment.center_hz for recording, _ in self.recordings for segment in recording.segments}
        shared_hz = centers.pop() if len(centers) == 1 else None
        return Band(
            self.model_rate_hz or rates[0],
            shared_hz if self.model_center_hz is None else self.model_center_hz,
        )

    @cached_property
    def card(self) -> Card:
        channels = {name: edges for name in self.classes if (edges := CHANNELS_HZ.get(name.casefold()))}
        return Card(
            name="recordings",
            snr_meaning="each recorded frame, its own noise included, over the added noise",
            domain=self.domain or ("frequency" if len(channels) == len(self.classes) else "time"),
            sample_rate_hz=self.band.rate_hz,
            center_hz=self.band.center_hz,
            channels_hz=channels,
        )

    def identity(self) -> object:
        folders = [folder for _, folder in self.recordings]
        code = code_digest(Recordings, skip=(FileDataModule.__module__,))
        return [super().identity(), folders, self.options_beyond(FileDataModule), self.wanted_snrs, code]

    def parse(self, files: list[Path]) -> Iterator[Chunk]:
        for number, (recording, folder) in enumerate(self.recordings):
            rng = np.random.default_rng([self.seed, number])
            labels = self._labels(recording, folder)
            rows = _spread(labels, self.frames_per_recording * self.stretches)
            groups = number * self.stretches + _stretches(labels[rows], self.stretches)
            first = 0
            for batch in self._frames(recording):
                here = np.arange(*np.searchsorted(rows, [first, first + len(batch)]))
                here = here[power(batch[rows[here] - first]) > 0]
                for snr_db in self.wanted_snrs or ():
                    noisy = add_noise(rng, batch[rows[here] - first], snr_db)
                    planes = np.stack([noisy.real, noisy.imag], axis=1)
                    yield Chunk(
                        planes, labels[rows[here]].astype(str), np.full(len(here), snr_db), groups[here]
                    )
                first += len(batch)

    def _front(self, recording: Recording, segment: Segment) -> FrontEnd:
        try:
            return FrontEnd(
                recording.name, recording.sample_rate_hz, segment.center_hz, self.band, self.remove_dc
            )
        except UserError as error:
            raise UserError(
                f"{error}\nHere, dataset.center_hz is the recordings' tuning, "
                "and dataset.model_rate_hz and dataset.model_center_hz are the model's band."
            ) from error

    def _frames(self, recording: Recording) -> Iterator[np.ndarray]:
        for segment in recording.segments:
            blocks = recording.blocks(segment)
            yield from self._front(recording, segment).frames(blocks, self.frame_length or DEFAULT_LENGTH)

    def _labels(self, recording: Recording, folder: str | None) -> np.ndarray:
        """The class of each of a recording's frames, or "" if it is not to be used."""
        marks = [replace(mark, label=mark.label or folder) for mark in recording.annotations]
        if marks := [mark for mark in marks if mark.label]:
            edges = [self._edges(recording, segment) for segment in recording.segments]
            starts, stops = np.concatenate(edges, axis=1)
            return _annotated(starts, stops, [mark for mark in marks if self._in_band(mark)])
        if folder is None:
            raise UserError(
                f"{recording.name} has no label. Give it SigMF annotations with core:label, "
                "or move it into a folder that is named after its class."
            )
        powers = np.concatenate([np.empty(0), *map(power, self._frames(recording))])
        labels = np.full(len(powers), folder, object)
        if self.idle_db and len(powers):
            labels[powers < np.quantile(powers, 0.999) * 10 ** (-self.idle_db / 10)] = ""
        return labels

    def _edges(self, recording: Recording, segment: Segment) -> np.ndarray:
        """Where in the recording each of a segment's frames starts and stops: (2, frames)."""
        front, length = self._front(recording, segment), self.frame_length or DEFAULT_LENGTH
        count = (segment.count or 0) / front.decimation // length
        edges = segment.start + front.position(length * np.arange(count + 1))
        return np.stack([edges[:-1], edges[1:]])

    def _in_band(self, mark: Annotation) -> bool:
        if mark.edges_hz is None or self.model_center_hz is None:
            return True
        half = (self.band.rate_hz or 0) / 2
        return (
            mark.edges_hz[0] < self.model_center_hz + half and mark.edges_hz[1] > self.model_center_hz - half
        )


def _recordings_under(root: Path) -> list[Path]:
    """Metadata comes first, since it may claim another file as its samples."""
    paths = (path for path in root.rglob("*") if path.name.lower().endswith(SUFFIXES) and path.is_file())
    visible = (
        path for path in paths if not any(part.startswith(".") for part in path.relative_to(root).parts)
    )
    return sorted(visible, key=lambda path: (path.suffix.lower() != sigmf_input.META, path))


def _annotated(starts: np.ndarray, stops: np.ndarray, marks: list[Annotation]) -> np.ndarray:
    """A frame has a label if it lies wholly in an annotation, and touches none with another label."""
    labels = np.full(len(starts), "", object)
    for mark in marks:
        labels[np.searchsorted(starts, mark.start) : np.searchsorted(stops, mark.stop, "right")] = mark.label
    for mark in marks:
        touched = labels[np.searchsorted(stops, mark.start, "right") : np.searchsorted(starts, mark.stop)]
        touched[touched != mark.label] = ""
    return labels


def _spread(labels: np.ndarray, most: int) -> np.ndarray:
    """The sorted rows of at most `most` frames of each class, evenly spaced."""
    chosen = [np.empty(0, int)]
    for name in set(labels) - {""}:
        rows = np.flatnonzero(labels == name)
        chosen.append(rows[np.linspace(0, len(rows), min(most, len(rows)), endpoint=False).astype(int)])
    return np.sort(np.concatenate(chosen))


def _stretches(labels: np.ndarray, count: int) -> np.ndarray:
    """Which of `count` consecutive stretches of its class each frame is in."""
    stretch = np.zeros(len(labels), int)
    for name in set(labels):
        rows = np.flatnonzero(labels == name)
        stretch[rows] = np.arange(len(rows)) * count // len(rows)
    return stretch
