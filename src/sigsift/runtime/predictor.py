"""The Python API for prediction: classify frames, or stream samples and files into events."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.special import expit

from sigsift.errors import UserError, check_flag, check_number
from sigsift.runtime.bundle import Bundle
from sigsift.runtime.events import Event, Verdicts, merge
from sigsift.runtime.formats import MAX_HZ, Stated, open_recording
from sigsift.runtime.frontend import LARGEST, STEP, Band, FrontEnd
from sigsift.runtime.presence import REACH, THRESHOLD, Measures, around, companions, evidence, pooled
from sigsift.runtime.recording import BLOCK_SIZE, Recording
from sigsift.runtime.screen import NOISE, UNKNOWN, describe

T = TypeVar("T")
MAX_THREADS = 8  # by default; beyond that, reading and resampling set the pace
_SURE = 2.0  # log-odds

Tap = Callable[[Iterator[np.ndarray]], Iterator[np.ndarray]]


@dataclass(frozen=True)
class Predictor:
    """A bundle, and how to use it. `sigsift.load` makes one."""

    bundle: Bundle
    reject: bool = True
    """Whether there are the outcomes noise and unknown. Without them every frame gets a class."""
    snr_db: float | None = None
    """Route by this SNR, on the scale of the training set's labels, and not by the estimate."""
    smooth: int = 4
    """Frames on each side, if at the same level, that share in a frame's label."""
    remove_dc: bool = True
    model_rate_hz: float | None = None
    model_center_hz: float | None = None
    """The band to cut from a capture: by default the bundle's, or the capture's own if it states none."""
    threads: int | None = None

    def __post_init__(self) -> None:
        check_flag("reject", self.reject)
        check_flag("remove_dc", self.remove_dc)
        check_number("snr_db", self.snr_db, least=-200, most=200, optional=True)
        check_number("smooth", self.smooth, least=0, most=64, whole=True)
        check_number("model_rate_hz", self.model_rate_hz, most=MAX_HZ, optional=True)
        check_number("model_center_hz", self.model_center_hz, least=-MAX_HZ, most=MAX_HZ, optional=True)
        check_number("threads", self.threads, most=256, whole=True, optional=True)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.bundle.classes

    @property
    def band(self) -> Band:
        own = self.bundle.band
        center_hz = own.center_hz if self.model_center_hz is None else self.model_center_hz
        return Band(self.model_rate_hz or own.rate_hz, center_hz)

    def probabilities(self, frames: np.ndarray) -> np.ndarray:
        """Calibrated probabilities (n, classes) of frames: complex (n, L), or real (n, 2, L)."""
        parts = self._in_parts(lambda part: self.bundle.probabilities(_planes(part), self.snr_db), frames)
        return np.concatenate(parts)

    def classify(self, frames: np.ndarray) -> Verdicts:
        """Label frames that are already at the model's rate and centre, each on its own."""
        parts = self._in_parts(partial(replace(self, smooth=0)._judge, reach=0), frames)
        indices, confidence = zip(*((part.indices, part.confidence) for part in parts), strict=True)
        return Verdicts(parts[0].outcomes, np.concatenate(indices), np.concatenate(confidence))

    def stream(
        self,
        samples: np.ndarray | Iterable[np.ndarray],
        sample_rate_hz: float,
        center_hz: float | None = None,
    ) -> Iterator[Event]:
        """The events in complex samples: one array, or consecutive arrays of any sizes, as from a radio."""
        rate_hz = Stated(None, sample_rate_hz, center_hz).rate_or(None, "The sample rate is unknown")
        front = FrontEnd("The input", rate_hz, center_hz, self.band, self.remove_dc)
        return self._events(
            front, map(_one_channel, [samples] if isinstance(samples, np.ndarray) else samples)
        )

    def stream_file(
        self,
        path: str | Path,
        datatype: str | None = None,
        sample_rate_hz: float | None = None,
        center_hz: float | None = None,
        checksum: bool = False,
    ) -> Iterator[Event]:
        """The events in a SigMF, WAV or raw recording. What is given overrides its metadata."""
        return self.stream_recording(
            open_recording(path, Stated(datatype, sample_rate_hz, center_hz, checksum))
        )

    def stream_recording(
        self, recording: Recording, block_size: int = BLOCK_SIZE, tap: Tap = iter
    ) -> Iterator[Event]:
        """Every tuning is checked before a sample is read. The blocks pass through `tap` on their way."""
        fronts = [
            FrontEnd(recording.name, recording.sample_rate_hz, segment.center_hz, self.band, self.remove_dc)
            for segment in recording.segments
        ]
        return (
            event
            for front, segment in zip(fronts, recording.segments, strict=True)
            for event in self._events(
                front, tap(recording.blocks(segment, block_size)), segment.start, len(fronts) == 1
            )
        )

    def _events(
        self, front: FrontEnd, blocks: Iterable[np.ndarray], start: int = 0, whole: bool = True
    ) -> Iterator[Event]:
        length = self.bundle.frame_length
        verdicts = self._in_parallel(front.frames(blocks, length))
        yield from merge(
            verdicts, lambda frame: start + front.position(frame * length), lambda: start + front.samples_read
        )
        if whole and not front.samples_read:
            raise UserError(f"{front.name} is empty: it holds no samples.")
        if whole and front.samples_read < length * front.decimation:
            raise UserError(
                f"{front.name} is too short: it has {front.samples_read} samples, "
                f"and one frame takes {int(-(-length * front.decimation // 1))}. Record more."
            )

    @property
    def _threads(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return self.threads or min(cores, MAX_THREADS)

    def _in_parts(self, answer: Callable[[np.ndarray], T], frames: np.ndarray) -> list[T]:
        frames = self._complex(frames)
        size = max(1, STEP // frames.shape[1])
        if len(frames) <= size:
            return [answer(frames)]
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(answer, np.split(frames, range(size, len(frames), size))))

    def _in_parallel(self, batches: Iterator[np.ndarray]) -> Iterator[Verdicts]:
        """Judge each batch with enough of its neighbours that the cuts between batches do not show."""
        threads = self._threads
        pending: deque[tuple[Future[Verdicts], slice]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for frames, own in _overlapping(batches, REACH + self.smooth):
                pending.append((pool.submit(self._judge, frames, REACH), own))
                while pending and (len(pending) > 2 * threads or pending[0][0].done()):
                    judged, rows = pending.popleft()
                    yield judged.result()[rows]
            yield from (judged.result()[rows] for judged, rows in pending)

    def _judge(self, frames: np.ndarray, reach: int) -> Verdicts:
        measures, count = Measures.of(frames), len(self.classes)
        margin = evidence(measures, reach) - THRESHOLD if self.reject else np.ones(len(frames))
        if self.reject and not reach:  # with no neighbours to pool, only the screen can tell OFDM from noise
            margin = np.maximum(margin, self.bundle.screen.log_odds(describe(measures))[:, 0] - _SURE)
        present = margin > 0
        verdicts = Verdicts((*self.classes, NOISE, UNKNOWN), np.full(len(frames), count), expit(-margin))
        if not present.any():
            return verdicts
        answers = np.zeros((len(frames), count + 2), np.float32)
        answers[present, :count] = self.bundle.probabilities(_planes(frames[present]), self.snr_db)
        if self.reject:
            answers[present, count:] = self.bundle.screen.log_odds(describe(measures[present]))
        weights = self._neighbours(measures.power, present)
        shared = pooled(answers, weights)[present]
        best, (known, strange) = shared[:, :count].argmax(1), shared[:, count:].T
        believed = known >= self.bundle.screen.threshold(best, weights[present].sum(1))
        verdicts.indices[present] = np.where(believed, best, count + (strange > 0))
        doubted = expit(-known) * expit(np.abs(strange))
        verdicts.confidence[present] = np.where(believed, shared[:, :count].max(1), doubted)
        return verdicts

    def _neighbours(self, powers: np.ndarray, present: np.ndarray) -> np.ndarray:
        """The weights of the frames around each. A frame that holds only a burst's edge follows the burst."""
        weights = companions(powers, self.smooth, present)
        louder = (around(powers * present, self.smooth) > powers[:, None]) & (weights == 0)
        adjacent = np.abs(np.arange(-self.smooth, self.smooth + 1)) == 1
        return np.asarray(weights + np.float32(2) * (louder & adjacent))

    def _complex(self, frames: np.ndarray) -> np.ndarray:
        frames, length = np.asarray(frames), self.bundle.frame_length
        shape = (length,) if np.iscomplexobj(frames) else (2, length)
        frames = frames[None] if frames.shape == shape else frames
        if frames.shape[1:] != shape or not len(frames):
            raise UserError(
                f"The frames are {frames.dtype} {frames.shape}, and the model takes complex (n, {length}) "
                f"or real (n, 2, {length}). For a longer stretch of samples, use stream()."
            )
        if not np.abs(frames).max() < LARGEST:
            raise UserError("The frames hold a NaN, infinite or absurdly large value. Remove or mend them.")
        return np.ascontiguousarray(
            frames if len(shape) == 1 else frames[:, 0] + 1j * frames[:, 1], np.complex64
        )


def _overlapping(batches: Iterator[np.ndarray], context: int) -> Iterator[tuple[np.ndarray, slice]]:
    """Each frame once, as a slice of a batch that also holds up to `context` frames on each side."""
    held, done = None, 0
    for batch in batches:
        held = batch if held is None else np.concatenate([held, batch])
        if (ready := len(held) - context) >= done + context:
            yield held, slice(done, ready)
            held, done = held[ready - context :], context
    if held is not None:
        yield held, slice(done, None)


def _one_channel(samples: np.ndarray) -> np.ndarray:
    if np.ndim(samples) != 1 or not np.iscomplexobj(samples):
        found = f"{np.asarray(samples).dtype} {np.shape(samples)}"
        raise UserError(f"The samples are {found}. Give one-dimensional arrays of complex I/Q samples.")
    return samples


def _planes(frames: np.ndarray) -> np.ndarray:
    return np.stack([frames.real, frames.imag], axis=1)
