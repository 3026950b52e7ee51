"""Pictures of a surveyed dataset."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from sigsift.reporting.charts import cells
from sigsift.reporting.inspection import Cell, Survey
from sigsift.reporting.inspection_measures import decibels, unit_power
from sigsift.reporting.style import COLOURS, MARKERS, headline, look, new_figure, save
from sigsift.reporting.wrapping import shortened
from sigsift.result import snr_key

MAX_CLASSES_DRAWN = 32
_SNRS_DRAWN = 4
_WAVEFORM_SAMPLES = 256
_DASHES = ("-", "--", ":", "-.")  # with the markers, these tell 32 classes apart without colour
_BESIDE: dict[str, Any] = {"loc": "outside right center", "frameon": False, "fontsize": 9, "handlelength": 3}


def save_figures(survey: Survey, folder: Path) -> list[Path]:
    fewest, most = survey.counts.min(), survey.counts.max()
    frames = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    samples = f"{min(survey.length, _WAVEFORM_SAMPLES)} samples"
    drawings: dict[str, tuple[str, Callable[[Survey], Figure]]] = {
        "counts": (f"Frames in each cell: {frames}", _counts),
        "waveforms": (
            f"{samples} of one frame's I (blue) and Q (orange), each frame to its own scale",
            _waveforms,
        ),
        "constellations": ("One frame's samples in the I/Q plane, not synchronised", _constellations),
        "spectra": ("Mean power spectrum, relative to the mean power", _spectra),
        "snr": ("Measured SNR and power against the SNR label", _levels),
    }
    card, paths = survey.card, [folder / f"{name}.png" for name in drawings]
    for path, (title, draw) in zip(paths, drawings.values(), strict=True):
        figure = draw(survey)
        if len(survey.classes) > MAX_CLASSES_DRAWN and draw is not _counts:
            title += f" (first {MAX_CLASSES_DRAWN} classes)"
        headline(figure, title, f"Data: {card.name}, {card.origin} (SNR labels: {card.snr_meaning}).")
        save(figure, path)
    return paths


def _classes(survey: Survey) -> tuple[str, ...]:
    return survey.classes[:MAX_CLASSES_DRAWN]


def _snrs(survey: Survey) -> list[float]:
    """A few SNRs up to the highest. The lowest quarter of a long range shows little but noise."""
    last = len(survey.snrs) - 1
    places = np.linspace(last // 4 if last > _SNRS_DRAWN else 0, last, _SNRS_DRAWN)
    return [survey.snrs[place] for place in np.unique(places.round().astype(int))]


def _counts(survey: Survey) -> Figure:
    snrs = [snr_key(snr) for snr in survey.snrs]
    figure, axes = cells(survey.counts, survey.classes, snrs, "Frames", cmap="Blues", vmin=0)
    figure.axes[-1].yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="SNR label (dB)", ylabel="Class")
    if survey.counts.size <= 64**2:  # or an even set is one dark block
        rows, columns = survey.counts.shape
        axes.hlines(np.arange(1, rows) - 0.5, -0.5, columns - 0.5, color="white", linewidth=0.5)
        axes.vlines(np.arange(1, columns) - 0.5, -0.5, rows - 0.5, color="white", linewidth=0.5)
    return figure


def _example(cell: Cell) -> np.ndarray:
    """A frame from the middle of the cell, at most 1 in magnitude."""
    frames = unit_power(cell.frames)
    frame: np.ndarray = frames[len(frames) // 2]
    frame /= np.abs(frame).max()
    return frame


def _gallery(
    survey: Survey,
    draw: Callable[[np.ndarray], list[np.ndarray]],
    style: str,
    tile: tuple[float, float],
    rows: int,
) -> Figure:
    """A tile of `tile` inches for each class and SNR, in blocks of at most `rows` classes.

    A block is one pair of axes, because a hundred are slow to lay out.
    `draw` turns a frame into lines, as complex points within ±1 ± 1j.
    """
    names, snrs = _classes(survey), _snrs(survey)
    blocks = math.ceil(len(names) / rows)
    rows = math.ceil(len(names) / blocks)
    block_inches = 0.6 + 0.085 * max(len(shortened(name)) for name in names) + tile[0] * len(snrs)
    figure, grid = new_figure(1, blocks, (max(7, blocks * block_inches), 0.8 + tile[1] * rows))
    for index, axes in enumerate(grid.flat):
        block = names[index * rows : (index + 1) * rows]
        for y, name in enumerate(block):
            for x, snr in enumerate(snrs):
                cell = survey.cells[name].get(snr)
                for line, colour in zip(draw(_example(cell)) if cell else [], COLOURS, strict=False):
                    axes.plot(x + 0.45 * line.real, y - 0.45 * line.imag, style, color=colour, lw=0.7, ms=1.5)
        axes.set_xticks(range(len(snrs)), [f"{snr_key(snr)} dB" for snr in snrs])
        axes.set_yticks(range(len(block)), [shortened(name) for name in block])
        axes.set(
            xlim=(-0.5, len(snrs) - 0.5), ylim=(rows - 0.5, -0.5), aspect=tile[1] / tile[0], frame_on=False
        )
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.grid(False)
    return figure


def _waveforms(survey: Survey) -> Figure:
    def lines(frame: np.ndarray) -> list[np.ndarray]:
        start = frame[:_WAVEFORM_SAMPLES]
        time = np.linspace(-1, 1, len(start))
        return [time + 1j * start.real, time + 1j * start.imag]

    return _gallery(survey, lines, "-", (2.6, 0.62), MAX_CLASSES_DRAWN)


def _constellations(survey: Survey) -> Figure:
    return _gallery(survey, lambda frame: [frame[:1024]], ".", (0.85, 0.85), 12)


def _spectra(survey: Survey) -> Figure:
    names, snrs, card = _classes(survey), _snrs(survey), survey.card
    columns = min(len(names), 4)
    rows = math.ceil(len(names) / columns)
    figure, grid = new_figure(rows, columns, (max(7, 1.5 + 2.5 * columns), 1.5 + 1.6 * rows))
    span, center = (card.sample_rate_hz / 1e6, (card.center_hz or 0) / 1e6) if card.sample_rate_hz else (1, 0)
    lines = {}
    for axes, name in zip(grid.flat, names, strict=False):
        axes.set_title(shortened(name), fontsize=9)
        axes.locator_params(nbins=4)
        axes.sharey(grid[0, 0])
        for index, snr in enumerate(snrs):
            if cell := survey.cells[name].get(snr):
                frequency = center + span * np.fft.fftshift(np.fft.fftfreq(len(cell.spectrum)))
                level = np.maximum(decibels(cell.spectrum) - decibels(cell.spectrum.mean()), -80)
                marks = slice(6 * index, None, 24)  # staggered, for where the lines coincide
                (lines[snr],) = axes.plot(frequency, level, linewidth=1, ms=4, markevery=marks, **look(index))
    for axes in grid.flat[len(names) :]:
        axes.set_visible(False)
    shown = sorted(lines)
    figure.legend([lines[snr] for snr in shown], [f"{snr_key(snr)} dB" for snr in shown], **_BESIDE)
    for axes in grid.flat[len(names) - columns : len(names)]:
        axes.set_xlabel("Frequency (MHz)" if card.sample_rate_hz else "Frequency (cycles a sample)")
    figure.supylabel("Relative power (dB)", fontsize=10)
    return figure


def _levels(survey: Survey) -> Figure:
    figure, ((left, right),) = new_figure(1, 2, (13, 5.5))
    lines = _by_class(left, survey, lambda cell: cell.measured_snr_db)
    _by_class(right, survey, lambda cell: float(np.median(cell.power_db)))
    ends = [survey.snrs[0], survey.snrs[-1]]
    lines["measured = label"] = left.plot(ends, ends, color="0.6", linewidth=2.5, zorder=1)[0]
    left.set_ylabel("Measured full-band SNR (dB)")
    left.set_title("Unreliable below −10 dB; too low for a signal that fills the band", fontsize=9)
    right.set_ylabel("Median frame power (dB)")
    right.set_ylim(min(right.get_ylim()[0], right.get_ylim()[1] - 3), right.get_ylim()[1] + 1)
    figure.legend(lines.values(), map(shortened, lines), ncols=1 + len(lines) // 22, **_BESIDE)
    return figure


def _by_class(axes: Axes, survey: Survey, value: Callable[[Cell], float]) -> dict[str, Line2D]:
    axes.set_xlabel("SNR label (dB)")
    lines = {}
    for index, name in enumerate(_classes(survey)):
        by_snr = survey.cells[name]
        values = [value(cell) for cell in by_snr.values()]
        dashes = _DASHES[index // len(MARKERS)]
        (lines[name],) = axes.plot(list(by_snr), values, linestyle=dashes, ms=4, linewidth=1, **look(index))
    return lines
