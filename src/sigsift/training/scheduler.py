"""The one loop that drives searches: it skips cached fits, and hands the rest to an executor."""

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Generic

from sigsift.errors import UserError
from sigsift.training.cache import FitCache, Record
from sigsift.training.devices import default_threads
from sigsift.training.executor import Executor, LocalExecutor
from sigsift.training.fit import Fit
from sigsift.training.manifest import Failure, Manifest
from sigsift.training.search import Search, T, together

ATTEMPTS = 3  # a fit that loses its worker so often has failed
WAIT_SECONDS = 0.5

Watch = Callable[[Manifest], AbstractContextManager[object]]


@dataclass
class Outcome(Generic[T]):
    """How a search ended, and every fit that it asked for."""

    result: T | Failure
    records: dict[Fit, Record] = field(default_factory=dict)


class Scheduler:
    def __init__(
        self,
        cache: FitCache,
        executor: Executor | None = None,
        watch: Watch = nullcontext,
        threads: int | None = None,
    ) -> None:
        """`watch` is entered around each launch, to show its progress. `threads` are those of a wide fit."""
        self.cache, self.executor, self.watch = cache, executor or LocalExecutor(), watch
        self.threads = threads or default_threads()
        self.trained: dict[Fit, Record] = {}
        self._failures: dict[Fit, Failure] = {}
        self._losses = Counter[Fit]()

    def drive(self, searches: Sequence[Search[T]]) -> list[Outcome[T]]:
        """Run searches to their ends, in lockstep. One that fails leaves the others running."""
        (self.cache.root / "work").mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(dir=self.cache.root / "work"))
        self._folders = (work / str(number) for number in count())
        rounds = together([_followed(search) for search in searches])
        try:
            with closing(self.executor):
                fits = next(rounds)
                while True:
                    fits = rounds.send(self._train(fits))
        except StopIteration as stop:
            outcomes: list[Outcome[T]] = stop.value
            self._drop_weights([fit for outcome in outcomes for fit in outcome.records])
            return outcomes
        finally:
            shutil.rmtree(work, ignore_errors=True)

    def _train(self, fits: list[Fit]) -> list[Record | Failure]:
        # Where one search wants a fit's scores and another its weights, it gets both.
        wanted = {fit: fit for fit in sorted(fits, key=lambda fit: not fit.candidate)}
        answers: dict[Fit, Record | Failure] = {}
        while True:
            for fit in wanted.values():
                if fit not in answers and (answer := self._failures.get(fit) or self.cache.record(fit)):
                    answers[fit] = answer
            missing = [fit for fit in wanted.values() if fit not in answers]
            if not missing:
                return [answers[fit] for fit in fits]
            missing = self._with_starts(missing)
            for wide, plain in sorted({(fit.wide, fit.trainer is not None) for fit in missing}):
                self._launch([fit for fit in missing if (fit.wide, fit.trainer is not None) == (wide, plain)])

    def _with_starts(self, fits: list[Fit]) -> list[Fit]:
        """Make sure of the weights that fits start from. A candidate kept none, so it is trained again."""
        starts = {fit: fit.start for fit in fits if isinstance(fit.start, Fit)}
        distinct = [replace(start, candidate=False) for start in dict.fromkeys(starts.values())]
        answers = dict(zip(distinct, self._train(distinct), strict=True))
        for fit, start in starts.items():
            if isinstance(answer := answers[start], Failure):
                self._failures[fit] = answer
        return [fit for fit in fits if fit not in self._failures]

    def _launch(self, fits: list[Fit]) -> None:
        plain = fits[0].trainer is not None  # a plain Trainer shares out the hardware by itself
        threads = self.threads if fits[0].wide or plain else 1
        workers = 1 if plain else min(len(fits), self.executor.capacity(threads))
        longest_first = sorted(fits, key=lambda fit: -fit.expected_frames)
        manifest = Manifest(next(self._folders), self.cache, longest_first, workers, threads)
        manifest.save()
        try:
            with self.watch(manifest):
                self.executor.run(manifest)
            self._collect(manifest)
        finally:
            manifest.withdraw()

    def _collect(self, manifest: Manifest) -> None:
        for fit in filter(manifest.begun, manifest.fits):
            if failure := manifest.failure(fit):
                self._failures[fit] = failure
            elif record := self.cache.record(fit):
                self.trained[fit] = record
            elif not manifest.checkpointed(fit):  # a job that meets its time limit has still made headway
                self._lose(fit, "its worker was killed again and again, perhaps for lack of memory")
        if not any(map(manifest.begun, manifest.fits)):
            for fit in manifest.fits:
                while not (claim := self.cache.claim(fit)):  # another run is training it
                    time.sleep(WAIT_SECONDS)
                claim.release()
                if not self.cache.record(fit):
                    self._lose(fit, "no worker took it up. See the launcher's logs")

    def _lose(self, fit: Fit, cause: str) -> None:
        self._losses[fit] += 1
        if self._losses[fit] >= ATTEMPTS:
            self._failures[fit] = Failure(f"{fit}: {cause}.")

    def _drop_weights(self, fits: list[Fit]) -> None:
        """Delete the weights of candidates, which were kept for later fits to start from."""
        for fit in set(fits) - {fit for fit in fits if not fit.candidate}:
            self.cache.weights(fit).unlink(missing_ok=True)


def _followed(search: Search[T]) -> Generator[list[Fit], list[Record | Failure], Outcome[T]]:
    """Keep a search's records, and end it at its first failure."""
    records: dict[Fit, Record] = {}
    try:
        fits = next(search)
        while True:
            answers = yield fits
            failures = [answer for answer in answers if isinstance(answer, Failure)]
            if failures:
                others = (
                    f"\n{len(set(failures)) - 1} other fits failed too." if len(set(failures)) > 1 else ""
                )
                return Outcome(Failure(failures[0].message + others), records)
            found = [answer for answer in answers if isinstance(answer, Record)]
            for fit, record in zip(fits, found, strict=True):
                if not fit.candidate:
                    records.pop(fit, None)  # it may be there as a candidate, which compares equal
                records[fit] = record
            fits = search.send(found)
    except StopIteration as stop:
        return Outcome(stop.value, records)
    except UserError as error:
        return Outcome(Failure.of(error), records)
