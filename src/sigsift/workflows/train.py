"""Train runs: drive their searches together, then test and save each."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from omegaconf import OmegaConf

from sigsift.errors import UserError
from sigsift.files import write_json
from sigsift.reporting.figures import save_run_figures
from sigsift.reporting.progress import announce, show_progress
from sigsift.result import Fits, Member, Result, Seconds, read_result, snr_key
from sigsift.strategies.strategy import Router
from sigsift.training.cache import FitCache, Record
from sigsift.training.executor import Executor
from sigsift.training.fit import Fit
from sigsift.training.forecast import forecast_seconds
from sigsift.training.manifest import Failure
from sigsift.training.scheduler import Scheduler
from sigsift.workflows.calibration import Sample
from sigsift.workflows.plan import Plan, Routing
from sigsift.workflows.run import write_run
from sigsift.workflows.testing import Examination, Votes


def train(plan: Plan, cache: str | Path | None = None) -> Result:
    """Train one run on this machine, or return its result if it has finished before."""
    [result] = train_all([plan], cache)
    if isinstance(result, Failure):
        raise UserError(result.message)
    return result


def train_all(
    plans: Sequence[Plan],
    cache: str | Path | None = None,
    executor: Executor | None = None,
    threads: int | None = None,
) -> list[Result | Failure]:
    """Train several runs in lockstep. One that fails leaves the others to finish."""
    started = time.perf_counter()
    results: dict[int, Result | Failure] = {}
    scheduler = Scheduler(FitCache(cache), executor, show_progress, threads)
    for index, plan in enumerate(plans):
        if finished := plan.output.finished():
            announce(f"{plan.output.folder} has finished before, so nothing is trained.")
            results[index] = finished
        else:
            plan.check()
            _announce_forecast(plan, scheduler)
    pending = [index for index in range(len(plans)) if index not in results]
    outcomes = scheduler.drive([plans[index].search() for index in pending]) if pending else []
    training = sum(record.wall_seconds for record in scheduler.trained.values())
    overhead = max(0.0, time.perf_counter() - started - training)  # a resumed fit brings earlier time along
    for index, outcome in zip(pending, outcomes, strict=True):
        if isinstance(outcome.result, Failure):
            results[index] = outcome.result
            continue
        try:
            results[index] = _finish(plans[index], outcome.result, outcome.records, scheduler, overhead)
        except Exception as error:
            results[index] = Failure.of(error)
    return [results[index] for index in range(len(plans))]


def _announce_forecast(plan: Plan, scheduler: Scheduler) -> None:
    if fits := plan.strategy.forecast(plan.base):
        minutes = forecast_seconds(fits, scheduler.executor.capacity(1)) / 60
        duration = f"{minutes / 60:.1f} hours" if minutes > 90 else f"{minutes:.1f} minutes"
        announce(
            f"{plan.title}: expect about {sum(count for count, _ in fits):,} fits, "
            f"and about {duration} at this machine's pace if none is cached."
        )


def _finish(
    plan: Plan, routing: Routing, records: dict[Fit, Record], scheduler: Scheduler, overhead: float
) -> Result:
    started, router, output = time.perf_counter(), routing.router, plan.output
    with output.filling() as folder:
        result = _test(plan, routing, scheduler.cache, folder)
        members = {fit.key: _member(fit, records[fit]) for fit in router.members}
        trained = sum(fit in scheduler.trained for fit in records)
        result["choices"], result["overrides"], result["seed"] = plan.choices, plan.overrides, plan.base.seed
        result["hardware"] = ", ".join(sorted({record.hardware for record in records.values()}))
        result["members"] = members
        result["router"] = {snr_key(snr): list(keys) for snr, keys in _keys(router).items()}
        if router.candidates:
            result["candidates"] = router.candidates
        frames = sum(record.frames for record in records.values())
        result["fits"] = Fits(trained=trained, cached=len(records) - trained, frames=frames)
        searched = records.keys() - {*router.members, *_controls(router), routing.general, routing.estimator}
        training = sum(record.wall_seconds for record in records.values())
        result["seconds"] = Seconds(
            total=overhead + training + time.perf_counter() - started,
            search=sum((records[fit].wall_seconds for fit in searched), 0.0),
            one_model=fmean(_seconds_from_scratch(fit, records) for fit in router.members),
        )
        (folder / "config.yaml").write_text(OmegaConf.to_yaml(plan.config), encoding="utf-8")
        save_run_figures(result, folder)
        write_json(folder / "result.json", result)
    return read_result(output.folder)


def _test(plan: Plan, routing: Routing, cache: FitCache, folder: Path) -> Result:
    router, data = routing.router, plan.base.data.dataset
    run = write_run(folder, router, routing.general, routing.estimator, cache)
    Sample.of(data).save(folder)
    rows = data.rows("test")
    examination = Examination(run, data, rows, data.labels[rows])
    for fit in [*_controls(router), *router.matrix.values()]:
        examination.loaders[fit.key] = partial(cache.trained_model, fit)
    snrs = [snr for snr in router.votes if snr in examination.at]
    result = examination.result(plan.title, plan.output.identity, "label" if run.estimator else "none", snrs)
    for name, control in router.controls.items():
        predictions = examination.routed(_keys(control))
        result["comparisons"][name] = examination.score(predictions, "label" if control.routes else "none")
    for snr_db, fit in router.matrix.items():
        score = examination.score(examination.routed(dict.fromkeys(examination.at, (fit.key,))), "none")
        result.setdefault("snr_matrix", {})[snr_key(snr_db)] = score["accuracy_by_snr"]
    return result


def _controls(router: Router) -> list[Fit]:
    return [fit for control in router.controls.values() for fit in control.members]


def _keys(router: Router) -> Votes:
    return {snr_db: tuple(fit.key for fit in fits) for snr_db, fits in router.votes.items()}


def _seconds_from_scratch(fit: Fit, records: dict[Fit, Record]) -> float:
    """A fine-tune cannot be had without the fits that it starts from."""
    if isinstance(fit.start, Fit) and fit.start in records:
        return records[fit].seconds + _seconds_from_scratch(fit.start, records)
    return records[fit].seconds


def _member(fit: Fit, record: Record) -> Member:
    return Member(
        snrs=list(fit.data.train_snrs),
        parameters=record.parameters,
        seconds=record.seconds,
        best_epoch=record.best_epoch,
        curve=record.curve,
    )
