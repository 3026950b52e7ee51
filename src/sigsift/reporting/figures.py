"""The figures of one configuration: a single run, or its seeds pooled."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sigsift.reporting.charts import MOST_NUMBERED, TEST_SNR, Line, cells, curves, write_in_cell
from sigsift.reporting.configurations import Configuration, Curve, curve_of, footnote, grouped, provenance
from sigsift.reporting.style import COLOURS, headline, new_figure, save
from sigsift.result import Result, snr_key

OFFSETS_DB = (0, 2, 4, -2, -4)


def save_run_figures(result: Result, folder: Path) -> None:
    """Write a PNG for each figure that the result has the numbers for."""
    for name, figure in run_figures(Configuration.of(result)):
        save(figure, folder / f"{name}.png")


def run_figures(pool: Configuration) -> Iterator[tuple[str, Figure]]:
    for name, draw in FIGURES.items():
        if figure := draw(pool):
            yield name, figure


def accuracy(pool: Configuration) -> Figure:
    figure = curves(
        [
            Line(f"{label}: {mean.mean:.1f}%", curve, dashed=index > 0)
            for index, (label, mean, curve) in enumerate(pool.scores())
        ]
    )
    note = f"Legend: mean over test SNRs. {footnote(pool.in_each_source())}"
    headline(figure, f"Accuracy: {pool.first['name']}", note)
    return figure


def confusion(pool: Configuration) -> Figure:
    shares = 100 * pool.confusion()
    scale = "Share of the true class's frames (%)"
    figure, axes = cells(shares, pool.classes, pool.classes, scale, cmap="Blues", vmin=0, vmax=100)
    axes.set(xlabel="Predicted class", ylabel="True class")
    if len(shares) <= MOST_NUMBERED:
        for row, column in np.argwhere(shares >= 5):  # text is the slowest thing to draw
            share = shares[row, column]
            write_in_cell(axes, row, column, f"{share:.0f}", dark=share > 55)
    empty = " Grey rows have no test frames." if np.isnan(shares).any() else ""
    headline(figure, f"Confusion over all test SNRs: {pool.first['name']}", _pooled(pool) + empty)
    return figure


def snr_matrix(pool: Configuration) -> Figure | None:
    if not (matrix := _matrix(pool)):
        return None
    tests = sorted({snr for row in matrix.values() for snr in row})
    values = np.array([[row[snr].mean if snr in row else np.nan for snr in tests] for row in matrix.values()])
    rows, columns = [snr_key(snr) for snr in matrix], [snr_key(snr) for snr in tests]
    figure, axes = cells(values, rows, columns, "Accuracy (%)", vmin=0, vmax=100, origin="lower")
    axes.set(xlabel=TEST_SNR, ylabel="Training SNR (dB)")
    note = f"One model answers a whole row. {_pooled(pool.with_source('none'))}"
    headline(figure, f"Each single-SNR model at each test SNR: {pool.first['name']}", note)
    return figure


def offset_curves(pool: Configuration) -> dict[int, Curve]:
    """Accuracy at each test SNR of the model trained that many dB above it: diagonals of the matrix."""
    matrix = _matrix(pool)
    cuts = {
        offset: {snr - offset: row[snr - offset] for snr, row in matrix.items() if snr - offset in row}
        for offset in OFFSETS_DB
    }
    return {offset: curve for offset, curve in cuts.items() if curve}


def snr_offsets(pool: Configuration) -> Figure | None:
    cuts = offset_curves(pool)
    if not cuts.keys() - {0}:
        return None
    figure = curves([Line(_offset_words(offset), curve, offset < 0) for offset, curve in cuts.items()])
    note = f"Each curve adds a fixed error to the given SNR. {footnote([pool.with_source('label')])}"
    headline(figure, f"Accuracy when the SNR is misjudged: {pool.first['name']}", note)
    return figure


def _offset_words(offset: int) -> str:
    if offset == 0:
        return "trained at the test SNR"
    return f"trained {abs(offset)} dB {'above (optimistic)' if offset > 0 else 'below (pessimistic)'}"


def training_sets(result: Result) -> dict[float, set[float]]:
    """For each target SNR, the SNRs that its voters trained on."""
    members = result.get("members", {})
    return {
        float(target): {snr for key in keys for snr in members[key]["snrs"]}
        for target, keys in result.get("router", {}).items()
    }


def chosen_sets(pool: Configuration) -> Figure | None:
    by_seed = [training_sets(run) for run in pool.runs]
    sets = {frozenset(snrs) for targets in by_seed for snrs in targets.values()}
    if not sets or not (pool.first.get("candidates") or (len(sets) > 1 and max(map(len, sets)) > 1)):
        return None  # one set for all targets, or each target's own SNR: nothing was chosen
    pairs = [(target, snr) for targets in by_seed for target, snrs in targets.items() for snr in snrs]
    votes = grouped(pairs, lambda pair: pair)
    snrs = sorted({snr for pair in votes for snr in pair})
    figure, grid = new_figure(size=(7, 6.4))
    axes = grid[0, 0]
    axes.plot(snrs, snrs, color="0.6", linestyle=":", zorder=1)
    areas = [70 * len(seeds) / len(by_seed) for seeds in votes.values()]
    axes.scatter(*np.array(list(votes)).reshape(-1, 2).T, s=areas, marker="s", color=COLOURS[0])
    ticks = snrs[:: 1 + len(snrs) // 22]
    axes.set(xlabel="Target SNR (dB)", ylabel="Training SNRs (dB)", xticks=ticks, yticks=ticks)
    axes.tick_params(labelsize=8)
    seeds = " A square's area is the share of seeds that chose it." if by_seed[1:] else ""
    note = f"{_pooled(pool)} The dotted line is the target itself.{seeds}"
    headline(figure, f"Training SNRs for each target: {pool.first['name']}", note)
    return figure


def estimator_error(pool: Configuration) -> Figure | None:
    if not (errors := curve_of((run.get("estimator_error_db", {}) for run in pool.runs), scale=1)):
        return None
    figure = curves([Line("SNR estimator", errors)], "SNR label (dB)", "Mean absolute error (dB)")
    headline(
        figure, f"Error of the SNR estimate: {pool.first['name']}", footnote([pool.with_source("estimated")])
    )
    return figure


def _matrix(pool: Configuration) -> dict[float, Curve]:
    rows = grouped(
        (row for run in pool.runs for row in run.get("snr_matrix", {}).items()), lambda r: float(r[0])
    )
    return {snr: curve_of(tests for _, tests in rows[snr]) for snr in sorted(rows)}


def _pooled(pool: Configuration) -> str:
    return provenance([pool]) + (f" {len(pool.runs)} seeds pooled." if pool.runs[1:] else "")


FIGURES = {
    draw.__name__: draw
    for draw in (accuracy, confusion, snr_matrix, snr_offsets, chosen_sets, estimator_error)
}
