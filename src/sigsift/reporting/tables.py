"""The tables that close a run and a sweep, and that the report repeats."""

from collections.abc import Sequence

from sigsift.reporting.configurations import Configuration, Curve, Spread, footnote, shared_snrs
from sigsift.reporting.formats import Cell, Table, print_table
from sigsift.result import Result

WHO = ("Configuration", "Data", "SNR source")


def who(pool: Configuration) -> list[Cell]:
    """The cells under `WHO`, so that a row copied out of its table still says what it rests on."""
    return [pool.label, pool.origin, pool.source]


def print_run(result: Result) -> None:
    """Print accuracy by SNR beside the comparisons, with what the run rests on and what it cost."""
    pool = Configuration.of(result)
    note = footnote(pool.in_each_source()) + _cost(result)
    print_table(by_snr(f"Accuracy (%): {result['name']}", pool.scores(), note))


def _cost(result: Result) -> str:
    note = f" {result['dataset']['test_frames']:,} test frames."
    if fits := result.get("fits"):
        note += (
            f" Fits: {fits['trained']} trained, {fits['cached']} cached, {fits['frames']:,} frames processed."
        )
    if seconds := result.get("seconds"):
        search = f" ({seconds['search']:,.1f} s of search)" if seconds["search"] else ""
        note += (
            f" Time: {seconds['total']:,.1f} s in all{search}, {seconds['one_model']:,.1f} s for one model."
        )
    return note


def by_snr(title: str, columns: Sequence[tuple[str, Spread, Curve]], note: str) -> Table:
    """A row for each test SNR and one for the mean; a column for each (heading, mean, curve)."""
    snrs = sorted({snr for _, _, curve in columns for snr in curve})
    rows: list[list[Cell]] = [
        [int(snr) if snr.is_integer() else snr, *(curve.get(snr) for _, _, curve in columns)] for snr in snrs
    ]
    rows.append(["mean", *(mean for _, mean, _ in columns)])
    return Table(title, ["Test SNR (dB)", *(heading for heading, _, _ in columns)], rows, note)


def overview(group: Sequence[Configuration]) -> Table:
    """A row for each configuration, narrow enough for a terminal."""
    rows = [[*who(pool), len(pool.runs), pool.accuracy(), pool.seconds("total")] for pool in group]
    columns = [*WHO, "Seeds", "Accuracy (%)", "Time (s)"]
    return _means(group, columns, rows, f"{footnote(group)} Time includes any search.")


def summary(group: Sequence[Configuration]) -> Table:
    """The overview with the interval, the classes and the papers' measure of time."""
    columns = [*WHO, "Classes", "Seeds", "Accuracy (%)", "95% from", "95% to"]
    columns += ["Total (s)", "Search (s)", "One model (s)"]
    rows = [
        [
            *who(pool),
            len(pool.classes),
            len(pool.runs),
            pool.accuracy(),
            *(pool.accuracy().interval() or (None, None)),
            pool.seconds("total"),
            pool.seconds("search"),
            pool.seconds("one_model"),
        ]
        for pool in group
    ]
    seeds = any(pool.runs[1:] for pool in group)
    interval = " The interval is Student's, for the mean over seeds." if seeds else ""
    note = f"{footnote(group)}{interval} {timing_note(group)}"
    return _means(group, columns, rows, note)


def _means(group: Sequence[Configuration], columns: list[str], rows: list[list[Cell]], note: str) -> Table:
    if shared := shared_snrs(group):
        columns = [*columns, "On shared SNRs (%)"]
        rows = [[*row, pool.accuracy(shared)] for row, pool in zip(rows, group, strict=True)]
    return Table("Mean accuracy over test SNRs", columns, rows, note)


def timing_note(group: Sequence[Configuration]) -> str:
    machines = sorted({run["hardware"] for pool in group for run in pool.runs if "hardware" in run})
    if not machines:
        return ""
    mixed = " Times from different hardware cannot be compared." if machines[1:] else ""
    return f"Total time includes any search. Hardware: {'; '.join(machines)}.{mixed}"
