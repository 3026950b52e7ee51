"""The look that every figure shares, set on each figure so that matplotlib's settings stay the user's."""

import warnings
from pathlib import Path
from typing import Any

import numpy.typing as npt
from matplotlib import rc_context
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

from sigsift.files import atomic
from sigsift.reporting.wrapping import wrapped

# Okabe and Ito's colours, without the yellow that fades on white. Green and pink come last, because both
# look grey with deuteranopia. Markers tell lines apart in print.
BLACK = "#000000"
COLOURS = ("#0072B2", "#D55E00", BLACK, "#56B4E9", "#E69F00", "#009E73", "#CC79A7")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")


def look(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None
) -> tuple[Figure, npt.NDArray[Any]]:
    """A figure of `size` inches and its axes, always as an array (rows, columns)."""
    figure = Figure(figsize=size or (1.5 + 5 * columns, 1 + 3.4 * rows), dpi=130, layout="constrained")
    grid: npt.NDArray[Any] = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
        axes.grid(color="0.9", linewidth=0.6)
        axes.set_axisbelow(True)
    return figure, grid


def headline(figure: Figure, title: str, note: str) -> None:
    """Put a title above the figure and a note below it, both wrapped to its width."""
    inches = figure.get_figwidth()
    figure.suptitle(wrapped(title, int(10 * inches), 4), fontsize=11)
    figure.supxlabel(wrapped(note, int(15 * inches)), fontsize=8, color="0.3")


def save(figure: Figure, path: Path) -> None:
    """Write the figure in the format of the path's suffix. Its text is drawn as typed, never as mathtext.

    The layout is then fixed, so that a further format costs one drawing and not three.
    """
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    for axis in figure.findobj(Axis):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):  # would now show its markup
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(LogFormatter())
    # Tick labels may first appear while drawing. Publishers refuse Type 3 fonts, the default in a PDF.
    settings = rc_context({"text.parse_math": False, "pdf.fonttype": 42})
    with settings, warnings.catch_warnings(), atomic(path) as scratch:
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a name in a script that the font lacks
        figure.savefig(scratch)
    figure.set_layout_engine(None)
