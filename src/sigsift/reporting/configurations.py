"""Runs that differ only in seed, taken together, and the words that say what their numbers rest on."""

import statistics
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeVar

import numpy as np
import numpy.typing as npt

from sigsift.result import Result, SnrSource

SOURCES = {"none": "SNR not used", "label": "SNR given", "estimated": "SNR estimated"}
ORIGINS = {"user": "user's own"}
THIS_RUN = "this run"

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Spread:
    """The mean of one value for each seed, and their sample standard deviation if there are several."""

    mean: float
    deviation: float | None
    count: int

    @classmethod
    def of(cls, values: Iterable[float], scale: float = 1) -> Self:
        scaled = [scale * value for value in values]
        return cls(statistics.fmean(scaled), statistics.stdev(scaled) if scaled[1:] else None, len(scaled))

    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval for the mean."""
        from scipy.special import stdtrit

        if self.deviation is None:
            return None
        half = float(stdtrit(self.count - 1, 0.975)) * self.deviation / self.count**0.5
        return self.mean - half, self.mean + half


Curve = dict[float, Spread]


def curve_of(by_seed: Iterable[Mapping[str, float]], scale: float = 100) -> Curve:
    """Values by SNR key, one mapping a seed, as a curve in order of SNR; by default in per cent."""
    points = grouped((point for values in by_seed for point in values.items()), lambda point: float(point[0]))
    return {snr: Spread.of((value for _, value in points[snr]), scale) for snr in sorted(points)}


@dataclass(frozen=True)
class Configuration:
    runs: Sequence[Result]
    label: str

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls([result], result["name"])

    @property
    def first(self) -> Result:
        return self.runs[0]

    @property
    def classes(self) -> list[str]:
        return self.first["dataset"]["classes"]

    @property
    def choices(self) -> dict[str, str]:
        return self.first.get("choices", {})

    @property
    def options(self) -> dict[str, str]:
        """The options that were overridden, with their values as typed."""
        return dict(override.lstrip("+").partition("=")[::2] for override in self.first.get("overrides", []))

    @property
    def origin(self) -> str:
        origin = self.first["dataset"]["origin"]
        return ORIGINS.get(origin, origin)

    @property
    def source(self) -> str:
        return SOURCES[self.first["snr_source"]]

    def with_source(self, source: SnrSource) -> Self:
        """The same runs, for numbers of theirs that rest on another SNR source than their headline."""
        return replace(self, runs=[{**run, "snr_source": source} for run in self.runs])

    def in_each_source(self) -> list[Self]:
        """The same runs under each SNR source that they or their comparisons use, for `footnote`."""
        scores = (self.first, *self.first["comparisons"].values())
        return [replace(self.with_source(score["snr_source"]), label=self.first["name"]) for score in scores]

    @property
    def snrs(self) -> tuple[float, ...]:
        return tuple(self.curve())

    def accuracy(self, snrs: Collection[str] = ()) -> Spread:
        """The mean over some test SNRs, by their keys, or else over all."""
        if not snrs:
            return Spread.of((run["accuracy"] for run in self.runs), 100)
        curves = [run["accuracy_by_snr"] for run in self.runs]
        return Spread.of((statistics.fmean(curve[snr] for snr in snrs) for curve in curves), 100)

    def curve(self) -> Curve:
        return curve_of(run["accuracy_by_snr"] for run in self.runs)

    def comparisons(self) -> dict[tuple[str, str], tuple[Spread, Curve]]:
        """The mean and the curve of each comparison, by its name and its SNR source in words."""
        named = (item for run in self.runs for item in run["comparisons"].items())
        return {
            key: (
                Spread.of((score["accuracy"] for _, score in items), 100),
                curve_of(score["accuracy_by_snr"] for _, score in items),
            )
            for key, items in grouped(named, lambda item: (item[0], SOURCES[item[1]["snr_source"]])).items()
        }

    def scores(self) -> list[tuple[str, Spread, Curve]]:
        """The headline and each comparison: a label with its SNR source, the mean and the curve."""
        scores = {(THIS_RUN, self.source): (self.accuracy(), self.curve())} | self.comparisons()
        return [
            (f"{compared(name)} ({source})", mean, curve) for (name, source), (mean, curve) in scores.items()
        ]

    def seconds(self, part: Literal["total", "search", "one_model"]) -> Spread | None:
        timed = [run["seconds"][part] for run in self.runs if "seconds" in run]
        return Spread.of(timed) if timed else None

    def counts(self, snr_db: float | None = None) -> npt.NDArray[np.float64]:
        """Test frames by true and predicted class, over all seeds, at one SNR or at all."""
        counts = np.zeros((len(self.classes),) * 2)
        for run in self.runs:
            for snr, cell in run["confusion_by_snr"].items():
                if snr_db in (None, float(snr)):
                    counts += cell
        return counts

    def confusion(self, snr_db: float | None = None) -> npt.NDArray[np.float64]:
        """The counts as shares of each true class; NaN where it has no frames."""
        counts = self.counts(snr_db)
        frames = counts.sum(axis=1, keepdims=True)
        return np.asarray(counts / np.where(frames > 0, frames, np.nan))


def compared(name: str) -> str:
    """A comparison's name where its SNR source stands beside it, which is all that these two names say."""
    return THIS_RUN if name in ("estimated SNR", "labelled SNR") else name


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def configurations(results: Iterable[Result]) -> list[Configuration]:
    """Pool the seeds of each name. Labels drop the words that all the names share."""
    pools = list(grouped(results, _identity).values())
    names = [pool[0]["name"].split() for pool in pools]
    shared = {word for word in names[0] if all(word in name for name in names)} if names else set()
    return [
        Configuration(_distinct(pool), " ".join([word for word in name if word not in shared] or name))
        for pool, name in zip(pools, names, strict=True)
    ]


def _identity(result: Result) -> Hashable:
    # An evaluation may carry the name of the run that it scores, on other frames or with another SNR source.
    data = result["dataset"]
    frames = data["name"], data["origin"], tuple(data["classes"])
    return result["name"], frames, result["snr_source"], "seed" in result


def _distinct(pool: list[Result]) -> list[Result]:
    """A copy of a run is no new seed, and would narrow the interval."""
    copies = grouped(pool, lambda run: (run.get("seed"), tuple(run["accuracy_by_snr"].items())))
    return [same[0] for same in copies.values()]


def shared_snrs(group: Sequence[Configuration]) -> set[str]:
    """Where test SNRs differ, as with `strategy.targets`, the keys of those that every run has."""
    tested = {frozenset(run["accuracy_by_snr"]) for each in group for run in each.runs}
    return set(frozenset.intersection(*tested)) if len(tested) > 1 else set()


def mean_label(shared: Collection[str]) -> str:
    return f"Mean accuracy over {'shared' if shared else 'test'} SNRs (%)"


def legends(group: Sequence[Configuration]) -> list[str]:
    """The labels, with the SNR source and the count of classes where these differ within the group."""
    facts = [[each.source for each in group], [f"{len(each.classes)} classes" for each in group]]
    labels = [each.label for each in group]
    for values in facts:
        if len(set(values)) > 1:
            labels = [f"{label} ({value})" for label, value in zip(labels, values, strict=True)]
    return labels


def provenance(group: Sequence[Configuration]) -> str:
    """The sentences under a figure or table: what the data is, and where the test SNR came from."""
    sets = dict.fromkeys(
        f"{each.first['dataset']['name']}, {each.origin} (SNR labels: {each.first['dataset']['snr_meaning']})"
        for each in group
    )
    sources = " / ".join(dict.fromkeys(each.source for each in group))
    return f"Data: {'; '.join(sets)}. At test: {sources}."


def caveats(group: Sequence[Configuration]) -> str:
    """Why these configurations' accuracies are not one ranking, if they are not."""
    notes = []
    if len({each.source for each in group}) > 1:
        notes.append("SNR sources differ, so this is no ranking: a given SNR is more than a receiver knows.")
    if len({tuple(each.classes) for each in group}) > 1:
        notes.append("Class lists differ, and accuracies over different classes cannot be compared.")
    if len({each.snrs for each in group}) > 1:
        notes.append("Test SNRs differ, and only means over the same SNRs can be compared.")
    return " ".join(notes)


def footnote(group: Sequence[Configuration]) -> str:
    seeds = "Mean ± standard deviation over seeds." if any(each.runs[1:] for each in group) else ""
    said = (*group[0].label.split(), group[0].first["dataset"]["name"])
    shared = [word for word in group[0].first["name"].split() if word not in said]
    common = f"All are {' '.join(shared)}." if shared and group[1:] else ""
    return " ".join(filter(None, [common, provenance(group), seeds, caveats(group)]))
