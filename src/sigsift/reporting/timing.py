"""Training time as both papers tabulate it: epochs, and seconds for each, of one model."""

from collections.abc import Callable, Sequence
from statistics import fmean

from sigsift.reporting.configurations import Configuration, Spread, footnote
from sigsift.reporting.formats import Cell, Table
from sigsift.reporting.published import matches
from sigsift.reporting.tables import WHO, timing_note, who
from sigsift.result import Member


def epochs(member: Member) -> float:
    return member["curve"][-1]["epoch"]


def seconds_per_epoch(member: Member) -> float:
    return member["seconds"] / epochs(member)


def over_members(pool: Configuration, measure: Callable[[Member], float]) -> Spread:
    """The mean over the models that answer, for each seed."""
    return Spread.of(fmean(map(measure, run["members"].values())) for run in pool.runs)


def epochs_table(group: Sequence[Configuration]) -> Table | None:
    if not (pools := [pool for pool in group if _has_curves(pool)]):
        return None
    rows: list[list[Cell]] = []
    for pool in pools:
        ours = [seconds_per_epoch, epochs, lambda member: member["best_epoch"]]
        theirs: list[list[Cell]] = [
            [*map(float, entry.timing), entry.paper] for entry in matches(pool) if entry.timing
        ]
        for published in theirs or [[None, None, None]]:
            rows.append([*who(pool), *(over_members(pool, measure) for measure in ours), *published])
    columns = [*WHO, "An epoch (s)", "Epochs", "Best epoch"]
    columns += ["Published epoch (s)", "Published epochs", "Published by"]
    note = "One model, with its validation."
    if any(row[-1] for row in rows):
        note += (
            " Published times are from a Tesla P100 and the full sets, so compare ratios only."
            " Zhang et al. count up to the best epoch."
        )
    return Table("Epochs and their time", columns, rows, f"{note} {timing_note(pools)} {footnote(pools)}")


def _has_curves(pool: Configuration) -> bool:
    by_seed = [run.get("members", {}).values() for run in pool.runs]
    return all(members and all(each["curve"] and epochs(each) > 0 for each in members) for members in by_seed)
