"""The two kinds of chart that most figures are: curves against SNR, and grids of cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sigsift.reporting.configurations import Curve
from sigsift.reporting.style import look, new_figure
from sigsift.reporting.wrapping import shortened, wrapped

TEST_SNR = "Test SNR (dB)"
MOST_NUMBERED = 32  # rows of cells that still have room for numbers


@dataclass(frozen=True)
class Line:
    label: str
    curve: Curve
    dashed: bool = False
    look: int | None = None  # lines that share a look share colour and marker


def with_legend(labels: Sequence[str]) -> tuple[Figure, Axes]:
    """A chart with room for `legend` to its right, where it can hide no data."""
    rows = sum(len(_wrapped(label).splitlines()) + 0.4 for label in labels)
    figure, grid = new_figure(size=(9, max(4.6, 1.6 + 0.16 * rows)))
    return figure, grid[0, 0]


def legend(axes: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    axes.legend(
        handles,
        [_wrapped(label) for label in labels],
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        fontsize=9,
        handlelength=3,
    )


def _wrapped(label: str) -> str:
    return wrapped(label, 36, max_lines=6)


def curves(lines: Sequence[Line], x_label: str = TEST_SNR, y_label: str = "Accuracy (%)") -> Figure:
    """Means as lines, with a band of one standard deviation where there are several seeds."""
    labels = [line.label for line in lines]
    figure, axes = with_legend(labels)
    handles = []
    for index, line in enumerate(lines):
        style = look(index if line.look is None else line.look)
        snrs = list(line.curve)
        mean = np.array([point.mean for point in line.curve.values()])
        band = np.array([point.deviation or 0 for point in line.curve.values()])
        if line.dashed:
            style |= {"linestyle": "--", "markerfacecolor": "white"}
        handles += axes.plot(snrs, mean, markersize=4.5, linewidth=1.4, zorder=3 - index / 100, **style)
        if band.any():
            axes.fill_between(snrs, mean - band, mean + band, color=style["color"], alpha=0.15, linewidth=0)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.set_ylim(0, 102 if y_label.endswith("(%)") else None)
    snrs = sorted({snr for line in lines for snr in line.curve})
    if len(snrs) <= 3:
        axes.set_xticks(snrs)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(11, steps=[1, 2, 4, 5, 10]))
    legend(axes, handles, labels)
    return figure


def cells(
    values: npt.NDArray[Any], rows: Sequence[str], columns: Sequence[str], scale: str | None, **image: Any
) -> tuple[Figure, Axes]:
    """One equal cell for each pair of names, so uneven SNR steps distort nothing. NaN is grey."""
    side = float(np.clip(2.6 + 0.2 * max(len(rows), len(columns)), 4.8, 12))
    room = 0.07 * max(0, *(len(shortened(name)) - 10 for name in rows))  # for long names
    figure, grid = new_figure(size=(side + room + 1.4, side + room + 0.4))
    axes: Axes = grid[0, 0]
    drawn = axes.imshow(values, aspect="auto", interpolation="none", **image)
    axes.set_facecolor("0.8")
    axes.grid(False)
    axes.spines[:].set_visible(True)
    slant: dict[str, Any] = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"}
    crowded = max(map(len, columns)) > 3 or len(columns) > 32
    axes.set_xticks(*_ticks(columns), fontsize=8, **(slant if crowded else {}))
    axes.set_yticks(*_ticks(rows), fontsize=8)
    if scale:
        figure.colorbar(drawn, ax=axes, label=scale, aspect=30).ax.tick_params(labelsize=8)
    return figure, axes


def write_in_cell(axes: Axes, row: int, column: int, text: str, dark: bool) -> None:
    colour = "white" if dark else "black"
    axes.text(column, row, text, c=colour, size=7, ha="center", va="center", linespacing=1, in_layout=False)


def _ticks(names: Sequence[str]) -> tuple[range, list[str]]:
    places = range(0, len(names), 1 + len(names) // 64)
    return places, [shortened(name) for name in names[:: places.step]]
