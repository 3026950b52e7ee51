"""Label a recording, and write its events, their SigMF annotations and a spectrogram."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from sigsift.errors import UserError
from sigsift.files import atomic
from sigsift.reporting.spectrogram import Spectrogram
from sigsift.runtime.events import Event
from sigsift.runtime.predictor import Predictor
from sigsift.runtime.recording import BLOCK_SIZE, Recording
from sigsift.runtime.sigmf_output import annotating

EVENTS, ANNOTATIONS, SPECTROGRAM = "events.jsonl", "events.sigmf-meta", "spectrogram.png"


def predict(
    predictor: Predictor,
    recording: Recording,
    out: Path,
    block_size: int = BLOCK_SIZE,
    on_event: Callable[[str], object] = len,
) -> Counter[str]:
    """Returns the samples that each label got. `on_event` is handed each line of events.jsonl as it is found.

    An earlier prediction in `out` is replaced, once this one is whole.
    """
    _check_folder(out, recording)
    spectrogram = Spectrogram()
    events = predictor.stream_recording(recording, block_size, spectrogram.tap)
    channels_hz = predictor.bundle.channels_hz if predictor.band == predictor.bundle.band else {}
    # No file takes its place before all are written, and the events come first: they mark the folder as ours.
    with (
        atomic(out / SPECTROGRAM) as figure_path,
        atomic(out / ANNOTATIONS) as annotations_path,
        atomic(out / EVENTS) as lines_path,
        lines_path.open("w", encoding="utf-8") as lines,
        annotating(annotations_path, recording, channels_hz) as annotate,
    ):
        for event in events:
            line = _line(event, recording.sample_rate_hz)
            print(line, file=lines)
            annotate(event)
            spectrogram.mark(event)
            on_event(line)
        if not spectrogram.samples:
            raise UserError(
                f"{recording.name} is too short: none of its captures fills a frame. Record more."
            )
        centers_hz = {segment.center_hz for segment in recording.segments}
        center_hz = centers_hz.pop() if len(centers_hz) == 1 else None
        title = Path(recording.name).name
        spectrogram.draw(figure_path, title, recording.sample_rate_hz, center_hz, channels_hz)
    return spectrogram.samples


def _line(event: Event, rate_hz: float) -> str:
    seconds = {"start_s": event.sample_start / rate_hz, "duration_s": event.sample_count / rate_hz}
    return json.dumps(asdict(event) | seconds)


def _check_folder(out: Path, recording: Recording) -> None:
    if out.is_file():
        raise UserError(f"{out} is a file. Set out= to a folder.")
    for path in (out / name for name in (EVENTS, ANNOTATIONS, SPECTROGRAM)):
        ours = (out / EVENTS).exists()
        if path.exists() and (not ours or any(path.samefile(file) for file in recording.files)):
            raise UserError(f"{path} would be overwritten. Set out= to another folder.")
