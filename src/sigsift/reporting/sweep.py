"""The one table and one figure that close a sweep."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from sigsift.reporting.charts import Line, curves
from sigsift.reporting.configurations import (
    SOURCES,
    Configuration,
    configurations,
    footnote,
    legends,
    mean_label,
    shared_snrs,
)
from sigsift.reporting.formats import print_table, write_csv
from sigsift.reporting.style import COLOURS, headline, look, new_figure, save
from sigsift.reporting.tables import overview, summary
from sigsift.reporting.wrapping import wrapped
from sigsift.result import Result


def summarise_sweep(results: Iterable[Result], folder: Path) -> None:
    """Print a row for each configuration, and write summary.csv and summary.png. No results, no summary."""
    group = in_order(configurations(results))
    if not group:
        return
    print_table(overview(group))
    write_csv(summary([replace(pool, label=pool.first["name"]) for pool in group]), folder / "summary.csv")
    save(
        accuracy_curves(group) if len(group) <= len(COLOURS) else mean_accuracy(group), folder / "summary.png"
    )


def in_order(group: Sequence[Configuration]) -> list[Configuration]:
    """Best first, but only among those that share a dataset, a class list, an SNR source and test SNRs."""

    def place(pool: Configuration) -> tuple[object, ...]:
        source = list(SOURCES).index(pool.first["snr_source"])
        data = pool.first["dataset"]["name"], -len(pool.classes), pool.classes
        return data, source, pool.snrs, -pool.accuracy().mean

    return sorted(group, key=place)


def accuracy_curves(group: Sequence[Configuration]) -> Figure:
    figure = curves(
        [
            Line(label, pool.curve(), dashed=pool.first["snr_source"] == "label")
            for label, pool in zip(legends(group), group, strict=True)
        ]
    )
    headline(figure, "Accuracy against SNR", footnote(group))
    return figure


def mean_accuracy(group: Sequence[Configuration]) -> Figure:
    """A row for each configuration, which stays legible where their curves would not."""
    labels = [wrapped(label, 70, max_lines=3) for label in legends(group)]
    row_inches = 0.1 + 0.14 * max(len(label.splitlines()) for label in labels)
    figure, grid = new_figure(size=(10, 1.8 + row_inches * len(group)))
    axes, shared = grid[0, 0], shared_snrs(group)
    for row, pool in enumerate(group):
        accuracy = pool.accuracy(shared)
        style = look(list(SOURCES).index(pool.first["snr_source"]))
        axes.errorbar(accuracy.mean, row, xerr=accuracy.deviation, capsize=3, **style)
    axes.set_yticks(range(len(group)), labels, fontsize=8)
    axes.set(xlabel=mean_label(shared), ylim=(len(group) - 0.5, -0.5))
    headline(figure, "Mean accuracy", footnote(group))
    return figure
