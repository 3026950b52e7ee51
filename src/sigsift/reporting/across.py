"""Figures and tables that set a report's configurations side by side."""

from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from sigsift.reporting.charts import Line, curves, legend, with_legend
from sigsift.reporting.configurations import (
    Configuration,
    Curve,
    compared,
    curve_of,
    footnote,
    grouped,
    legends,
    mean_label,
    shared_snrs,
)
from sigsift.reporting.formats import Table
from sigsift.reporting.style import headline, look
from sigsift.reporting.tables import WHO, by_snr, timing_note, who

FRACTION = "strategy.fraction"


def accuracy_table(group: Sequence[Configuration]) -> Table:
    columns = [
        (f"{pool.label} ({pool.origin}, {pool.source})", pool.accuracy(), pool.curve()) for pool in group
    ]
    return by_snr("Accuracy (%) by test SNR", columns, footnote(group))


def comparisons_table(group: Sequence[Configuration]) -> Table | None:
    rows = [
        [*who(pool), pool.accuracy(), compared(name), source, mean]
        for pool in group
        for (name, source), (mean, _) in pool.comparisons().items()
    ]
    columns = [*WHO, "Accuracy (%)", "Compared with", "Its SNR source", "Its accuracy (%)"]
    return Table("Each run's own comparisons", columns, rows, footnote(group)) if rows else None


def accuracy_against_time(group: Sequence[Configuration]) -> Figure | None:
    timed = [
        (pool, total, one)
        for pool in group
        if (total := pool.seconds("total")) and (one := pool.seconds("one_model"))
    ]
    if not timed:
        return None
    pools = [pool for pool, _, _ in timed]
    labels, shared = legends(pools), shared_snrs(pools)
    figure, axes = with_legend(labels)
    handles = []
    for index, (pool, total, one) in enumerate(timed):
        accuracy, style = pool.accuracy(shared), look(index)
        axes.plot(
            [one.mean, total.mean], [accuracy.mean] * 2, linestyle=":", linewidth=0.8, mfc="white", **style
        )
        axes.errorbar(total.mean, accuracy.mean, accuracy.deviation, total.deviation, capsize=2, **style)
        handles += axes.plot([], [], linestyle="none", **style)
    axes.set(xlabel="Training time (s)", ylabel=mean_label(shared))
    times = [seconds.mean for _, *both in timed for seconds in both]
    if max(times) > 10 * min(times) > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if max(times) < 1e4 * min(times) else (1,)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    legend(axes, handles, labels)
    note = (
        f"Hollow: one model, as the papers count. Filled: the total. {timing_note(pools)} {footnote(pools)}"
    )
    headline(figure, "Accuracy against training time", note)
    return figure


def training_snr_means(pool: Configuration) -> Curve:
    """For each single-SNR model, its mean accuracy over all test SNRs."""
    return curve_of(
        {trained: sum(row.values()) / len(row) for trained, row in run.get("snr_matrix", {}).items() if row}
        for run in pool.runs
    )


def one_training_snr(group: Sequence[Configuration]) -> Figure | None:
    if not (pools := [pool for pool in group if training_snr_means(pool)]):
        return None
    pools = [pool.with_source("none") for pool in pools]
    lines = [Line(label, training_snr_means(pool)) for label, pool in zip(legends(pools), pools, strict=True)]
    figure = curves(lines, "Training SNR (dB)", "Mean accuracy over test SNRs (%)")
    headline(
        figure, "One training SNR for all tests", f"One model answers at every test SNR. {footnote(pools)}"
    )
    return figure


def bagging_by_size(group: Sequence[Configuration]) -> Iterator[Figure]:
    """One for each set of bagging configurations that differ in nothing but their share of the frames."""

    def rest(pool: Configuration) -> tuple[object, ...]:
        words = [word for word in pool.first["name"].split() if not word.startswith(f"{FRACTION}=")]
        return (*words, *pool.curve())

    bagged = [pool for pool in group if pool.choices.get("strategy") == "bagging" and _share(pool)]
    for pools in grouped(bagged, rest).values():
        if len(pools) < 2:
            continue
        pools.sort(key=_share)
        scores: dict[str, Curve] = {"bagging": {_share(pool): pool.accuracy() for pool in pools}}
        for pool in pools:
            for (name, source), (mean, _) in pool.comparisons().items():
                if source == pool.source:
                    scores.setdefault(name, {})[_share(pool)] = mean
        lines = [Line(name, curve, dashed=name != "bagging") for name, curve in scores.items()]
        figure = curves(lines, "Each model's training frames (% of one SNR's)")
        snrs = list(pools[0].curve())
        where = f"at {snrs[0]:g} dB" if len(snrs) == 1 else f"over {len(snrs)} test SNRs"
        headline(figure, f"Bagging against the amount of data, {where}", footnote(pools))
        yield figure


def _share(pool: Configuration) -> float:
    """In per cent, or 0 if it was not typed as a number."""
    try:
        return 100 * float(pool.options.get(FRACTION, 1))
    except ValueError:
        return 0
