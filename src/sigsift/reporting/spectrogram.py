"""A spectrogram of a stream of any length, with its events drawn on it, in constant memory."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patheffects import withStroke
from scipy import fft

from sigsift.reporting.style import BLACK, COLOURS, headline, new_figure, save
from sigsift.reporting.wrapping import shortened
from sigsift.runtime.events import Event
from sigsift.runtime.frontend import STEP, regroup
from sigsift.runtime.screen import NOISE, UNKNOWN

BINS = 256
MAX_COLUMNS = 2048
MAX_LANES = 16
LANE_COLOURS = [colour for colour in COLOURS if colour != BLACK]  # black is the spectrogram's own

Span = list[int]


class Spectrogram:
    """Columns of mean power, which are joined in pairs whenever there are too many."""

    def __init__(self) -> None:
        self.sums, self.counts = np.zeros((MAX_COLUMNS, BINS)), np.zeros(MAX_COLUMNS)
        self.windows, self.width = 0, 1
        self.spans: dict[str, list[Span]] = defaultdict(list)
        self.samples: Counter[str] = Counter()
        self.offset = 0  # where the samples that now pass through `tap` began

    def tap(self, blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """Pass samples on, and note their spectrum."""
        window = np.hanning(BINS + 1)[:-1].astype(np.float32)
        for samples in regroup(blocks, STEP):
            whole = samples if len(samples) >= BINS else np.pad(samples, (0, BINS - len(samples)))
            pieces = whole[: len(whole) // BINS * BINS].reshape(-1, BINS)
            with np.errstate(all="ignore"):  # the front end refuses such values, and names them
                self._add(np.abs(fft.fft(pieces * (window / window.sum()), overwrite_x=True)) ** 2)
            self.offset += len(samples)
            yield samples

    def _add(self, powers: np.ndarray) -> None:
        first = self.offset // BINS
        self.windows = first + len(powers)
        while self.windows > self.width * MAX_COLUMNS:
            for table in (self.sums, self.counts):
                table[: MAX_COLUMNS // 2], table[MAX_COLUMNS // 2 :] = table[::2] + table[1::2], 0
            self.width *= 2
        columns, starts, counts = np.unique(
            np.arange(first, self.windows) // self.width, return_index=True, return_counts=True
        )
        for column, start, count in zip(columns, starts, counts, strict=True):
            self.sums[column] += powers[start : start + count].sum(0)
        self.counts[columns] += counts

    def mark(self, event: Event) -> None:
        self.samples[event.label] += event.sample_count
        stop = event.sample_start + event.sample_count
        spans = self.spans[event.label]
        spans.append([event.sample_start, stop])
        if len(spans) > 2 * MAX_COLUMNS:
            self.spans[event.label] = _joined(spans, stop / MAX_COLUMNS)

    def draw(
        self,
        path: Path,
        title: str,
        rate_hz: float,
        center_hz: float | None,
        channels_hz: Mapping[str, tuple[float, float]],
    ) -> None:
        """The spectrogram, and below it a lane for each label. A class that is a channel also gets boxes."""
        labels = [label for label, _ in self.samples.most_common() if label != NOISE]
        shown = sorted(labels[:MAX_LANES])
        lanes_height = 0.15 + 0.2 * max(1, len(shown))
        figure, grid = new_figure(2, 1, (11, 5 + lanes_height))
        above, below = grid[:, 0]
        above.get_gridspec().set_height_ratios([4, lanes_height])
        total = self.samples.total()
        unit, per_second = ("s", 1) if total >= rate_hz else ("ms", 1e3)
        scale, middle = per_second / rate_hz, (center_hz or 0) / 1e6
        low, high = middle - rate_hz / 2e6, middle + rate_hz / 2e6
        image = self._image(above, scale, low, high)
        figure.colorbar(image, ax=above, pad=0.01, label="Power in a bin (dB)")
        for lane, label in enumerate(shown):
            colour = "0.5" if label == UNKNOWN else LANE_COLOURS[lane % len(LANE_COLOURS)]
            bars = [(start * scale, (stop - start) * scale) for start, stop in self.spans[label]]
            below.broken_barh(bars, (lane - 0.35, 0.7), color=colour, linewidth=0.3)
            edges = channels_hz.get(label) if center_hz is not None else None
            bottom, top = np.clip(np.divide(edges, 1e6), low, high) if edges else (low, high)
            _boxes(above, bars, bottom, top, colour)
        names = [f"{shortened(label)}  {self.samples[label] / total:.1%}" for label in shown]
        below.set_yticks(range(len(shown)), names)
        below.set(xlabel=f"Time ({unit})", xlim=(0, total * scale), ylim=(max(1, len(shown)) - 0.5, -0.5))
        frequency = "Offset from the centre" if center_hz is None else "Frequency"
        above.set(ylabel=f"{frequency} (MHz)", xlim=(0, total * scale), ylim=(low, high), xticklabels=[])
        above.ticklabel_format(axis="y", useOffset=False)
        hidden = f" {len(labels) - len(shown)} rarer labels are not drawn." if labels[MAX_LANES:] else ""
        noise = f"Unmarked time is noise: {self.samples[NOISE] / total:.1%}."
        headline(figure, title, f"Beside each label is its share of the time. {noise}{hidden}")
        save(figure, path)

    def _image(self, axes: Axes, scale: float, low: float, high: float) -> AxesImage:
        used = -(-self.windows // self.width)
        powers = fft.fftshift(self.sums[:used] / self.counts[:used, None].clip(1), 1)
        levels = 10 * np.log10(powers.T + 1e-36)
        top = levels.max()
        bottom = np.clip(np.quantile(levels, 0.05), top - 80, top - 20)
        axes.grid(False)
        extent = (0, used * self.width * BINS * scale, low, high)
        return axes.imshow(
            levels, "gray_r", vmin=bottom, vmax=top, origin="lower", aspect="auto", extent=extent
        )


def _boxes(axes: Axes, bars: list[tuple[float, float]], bottom: float, top: float, colour: str) -> None:
    inset = 0.005 * (top - bottom)  # so that a box as tall as the axes shows
    height = (bottom + inset, top - bottom - 2 * inset)
    if len(bars) > 150:  # outlines would hide the picture
        axes.broken_barh(bars, height, facecolor=colour, alpha=0.2, linewidth=0)
    else:
        halo = [withStroke(linewidth=2.4, foreground="white")]
        axes.broken_barh(bars, height, facecolor="none", edgecolor=colour, linewidth=1.3, path_effects=halo)


def _joined(spans: list[Span], gap: float) -> list[Span]:
    """Close the gaps that are too short to see."""
    joined = spans[:1]
    for span in spans[1:]:
        if span[0] - joined[-1][1] < gap:
            joined[-1][1] = span[1]
        else:
            joined.append(span)
    return joined
