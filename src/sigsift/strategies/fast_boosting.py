"""SNR boosting with warm starts, short budgets and successive halving."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from sigsift.errors import check_number
from sigsift.result import Candidate
from sigsift.strategies.boosting import nearest_first, table_rows
from sigsift.strategies.strategy import Router, Strategy, fine_tune, targets_of
from sigsift.training.cache import Record
from sigsift.training.fit import Fit
from sigsift.training.search import Search, together


@dataclass(frozen=True)
class FastBoosting(Strategy):
    """The all-SNR model is the first incumbent, and each candidate is a short fine-tune of the incumbent.

    Candidates are ranked by validation loss, which a few hundred frames measure far better than accuracy.
    """

    targets: Sequence[float] | None = None
    shortlist: int = 4
    """How many SNRs, by their score in the first round, a target tries in each later one."""
    steps: int = 5
    """A candidate's budget. The better half gets twice as much, and so on, until one is left."""
    final_steps: int = 40
    rate: float = 0.5
    """The fine-tunes' learning rate, as a share of the recipe's."""
    min_gain: float = 0.01
    """A target's search ends once a round lowers the loss by no more than this share."""

    def __post_init__(self) -> None:
        for name in ("shortlist", "steps", "final_steps"):
            check_number(f"strategy.{name}", getattr(self, name), whole=True)
        check_number("strategy.rate", self.rate)
        check_number("strategy.min_gain", self.min_gain, least=0, most=1)

    def search(self, base: Fit) -> Search[Router]:
        targets, table = targets_of(base, self.targets), list[Candidate]()
        [general] = yield [base]
        finals = yield from together([self._specialise(base, general, target, table) for target in targets])
        return replace(Router.each(dict(zip(targets, finals, strict=True))), hedges=True, candidates=table)

    def _specialise(self, base: Fit, general: Record, target: float, table: list[Candidate]) -> Search[Fit]:
        # The first round is the same for all targets, so it can afford to try every SNR.
        snrs = nearest_first(base.data.snrs, target)
        firsts = [self._candidate(base, base, [snr_db], 2 * self.steps) for snr_db in snrs]
        records = yield firsts
        ranking = _ranking(records, target)
        incumbent, loss = firsts[ranking[0]], records[ranking[0]].loss(target)
        ranked = [snrs[index] for index in ranking]
        chosen = ranked[:1]
        table += table_rows(1, target, [[snr] for snr in snrs], [r.accuracy(target) for r in records], chosen)
        for round_number in count(2):
            sets = [[*chosen, snr_db] for snr_db in ranked if snr_db not in chosen][: self.shortlist]
            if not sets:
                break
            scores, winner, fit, record = yield from self._halve(base, incumbent, sets, target)
            gain = 1 - record.loss(target) / max(loss, 1e-9)
            table += table_rows(round_number, target, sets, scores, winner if gain > 0 else None)
            if gain > 0:
                chosen, incumbent, loss = winner, fit, record.loss(target)
            if gain <= self.min_gain:
                break
        final = replace(fine_tune(base, incumbent, chosen, self.final_steps, self.rate), scored_at=target)
        [record] = yield [final]
        return final if record.accuracy(target) > general.accuracy(target) else base

    def _halve(
        self, base: Fit, incumbent: Fit, sets: list[list[float]], target: float
    ) -> Search[tuple[list[float], list[float], Fit, Record]]:
        """Each set's last accuracy, and the winning set with its fit and record."""
        scores, alive, steps = [0.0] * len(sets), list(range(len(sets))), self.steps
        while True:
            fits = [self._candidate(base, incumbent, sets[index], steps, target) for index in alive]
            records = yield fits
            for index, record in zip(alive, records, strict=True):
                scores[index] = record.accuracy(target)
            best, *_ = ranking = _ranking(records, target)
            if len(alive) <= 2:
                return scores, sets[alive[best]], fits[best], records[best]
            alive, steps = [alive[place] for place in ranking[: (len(alive) + 1) // 2]], 2 * steps

    def _candidate(
        self, base: Fit, incumbent: Fit, snrs: Sequence[float], steps: int, target: float | None = None
    ) -> Fit:
        return replace(fine_tune(base, incumbent, snrs, steps, self.rate), candidate=True, scored_at=target)

    def forecast(self, base: Fit) -> list[tuple[int, Fit]]:
        snrs, targets = base.data.snrs, len(targets_of(base, self.targets))
        candidates = len(snrs) + round(1.5 * targets * 2 * self.shortlist)
        final = fine_tune(base, base, snrs[:3], self.final_steps, self.rate)
        return [
            (1, base),
            (candidates, self._candidate(base, base, snrs[:2], 2 * self.steps)),
            (targets, final),
        ]


def _ranking(records: list[Record], target: float) -> list[int]:
    return sorted(range(len(records)), key=lambda index: records[index].loss(target))
