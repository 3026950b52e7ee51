"""What the confusion counts say about groups of classes."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sigsift.reporting.charts import MOST_NUMBERED, Line, cells, curves, write_in_cell
from sigsift.reporting.configurations import Configuration, Spread, curve_of, footnote, grouped, provenance
from sigsift.reporting.formats import Cell, Table
from sigsift.reporting.style import headline
from sigsift.reporting.tables import WHO, who
from sigsift.reporting.wrapping import wrapped
from sigsift.result import Result, snr_key

TECHNOLOGIES = {"Bluetooth": "bluetooth_", "WiFi": "wifi_", "ZigBee": "zigbee_"}
THREE_COLOUR_SNR_DB = 8


def accuracy_on(result: Result, classes: Collection[str]) -> dict[str, float]:
    """Accuracy by SNR on the frames of these classes. The model may still answer with any class."""
    rows = np.array([name in classes for name in result["dataset"]["classes"]])
    counts = {snr: np.array(cell) for snr, cell in result["confusion_by_snr"].items()}
    return {
        snr: float(cell.diagonal()[rows].sum() / cell[rows].sum())
        for snr, cell in counts.items()
        if cell[rows].any()
    }


def mean_on(pool: Configuration, classes: Collection[str]) -> Spread | None:
    by_seed = [accuracy_on(run, classes) for run in pool.runs]
    means = [sum(by_snr.values()) / len(by_snr) for by_snr in by_seed if by_snr]
    return Spread.of(means, 100) if means else None


def technologies(pool: Configuration) -> dict[str, list[str]]:
    named = {
        technology: [name for name in pool.classes if name.startswith(prefix)]
        for technology, prefix in TECHNOLOGIES.items()
    }
    return {technology: names for technology, names in named.items() if names}


def technology_table(group: Sequence[Configuration]) -> Table | None:
    if not (pools := [pool for pool in group if technologies(pool)]):
        return None
    rows = [
        [
            *who(pool),
            len(pool.classes),
            *(mean_on(pool, technologies(pool).get(name, [])) for name in TECHNOLOGIES),
        ]
        for pool in pools
    ]
    columns = [*WHO, "Classes", *(f"{name} (%)" for name in TECHNOLOGIES)]
    note = f"A frame is right only if its channel is. Means over test SNRs. {footnote(pools)}"
    return Table("Accuracy by technology", columns, rows, note)


def technology_curves(pool: Configuration) -> Figure | None:
    lines = [
        Line(
            name,
            curve_of(accuracy_on(run, classes) for run in pool.runs),
            look=list(TECHNOLOGIES).index(name),
        )
        for name, classes in technologies(pool).items()
    ]
    if not lines:
        return None
    figure = curves(lines)
    headline(figure, f"Accuracy by technology: {pool.first['name']}", footnote([pool]))
    return figure


def shared_classes_table(group: Sequence[Configuration]) -> Table | None:
    """Score each configuration on every narrower class list in the group, as band selection needs."""
    lists = grouped(group, lambda pool: frozenset(pool.classes))
    narrower = [classes for classes in lists if any(classes < other for other in lists)]
    if not narrower:
        return None
    rows: list[list[Cell]] = [
        [
            *who(pool),
            len(pool.classes),
            pool.accuracy(),
            *(mean_on(pool, classes) if classes <= set(pool.classes) else None for classes in narrower),
        ]
        for pool in group
    ]
    columns = [*WHO, "Classes", "On its own classes (%)"]
    for classes in narrower:
        plainest = min((pool.label for pool in lists[classes]), key=len)
        columns.append(f"On the {len(classes)} of {plainest} (%)")
    note = "A wider model is scored on the frames of the narrower list, and any other answer counts as wrong."
    return Table("Accuracy on the same classes", columns, rows, f"{note} {footnote(group)}")


def three_colour_figures(group: Sequence[Configuration]) -> Iterator[Figure]:
    """One for each boosting configuration that has an all-SNR and a single-SNR one to stand beside."""
    by_strategy = grouped(group, lambda pool: pool.choices.get("strategy"))
    for boosted in (*by_strategy.get("boosting", []), *by_strategy.get("fast_boosting", [])):
        others = [_most_like(boosted, by_strategy.get(name, [])) for name in ("all_snr", "single_snr")]
        trio = [pool for pool in (*others, boosted) if pool]
        snrs = set.intersection(*({float(snr) for snr in pool.first["confusion_by_snr"]} for pool in trio))
        if len(trio) == 3 and snrs:
            yield three_colour(trio, min(sorted(snrs), key=lambda snr: abs(snr - THREE_COLOUR_SNR_DB)))


def _most_like(pool: Configuration, others: Sequence[Configuration]) -> Configuration | None:
    alike = [other for other in others if other.classes == pool.classes]
    return max(alike, key=lambda other: len(other.choices.items() & pool.choices.items()), default=None)


def three_colour(trio: Sequence[Configuration], snr_db: float) -> Figure:
    """Three confusion matrices as the red, green and blue of one image."""
    shares = np.nan_to_num(np.stack([pool.confusion(snr_db) for pool in trio], axis=-1))
    classes = trio[0].classes
    figure, axes = cells(np.sqrt(shares), classes, classes, None)  # the root makes rare errors visible
    figure.set_size_inches(np.array([1.4, 1.5]) * figure.get_size_inches())
    axes.set(xlabel="Predicted class", ylabel="True class")
    note = "Brightness is the square root of the share of the true class. Grey: all agree."
    if len(classes) <= MOST_NUMBERED:  # the numbers say what the colours do, for readers who confuse those
        note += " Numbers are the three shares (%), where one reaches 3."
        for row, column in np.argwhere(shares.max(axis=-1) >= 0.03):
            bright = np.sqrt(shares[row, column]) @ [0.3, 0.6, 0.1] > 0.5
            text = "\n".join(f"{100 * share:.0f}" for share in shares[row, column])
            write_in_cell(axes, row, column, text, dark=not bright)
    places = ("red, top", "green, middle", "blue, bottom")
    axes.legend(
        [Patch(color=colour) for colour in ("#f00", "#0f0", "#00f")],
        [
            wrapped(f"{place}: {pool.label} ({pool.source})", 90, 2)
            for place, pool in zip(places, trio, strict=True)
        ],
        loc="lower left",
        bbox_to_anchor=(0, 1),
        frameon=False,
        fontsize=8.5,
    )
    headline(figure, f"Confusion of three strategies at {snr_key(snr_db)} dB", f"{note} {provenance(trio)}")
    return figure
