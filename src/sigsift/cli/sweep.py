"""`sigsift train -m`: many runs, whose rounds are trained together."""

from dataclasses import replace
from pathlib import Path

from hydra.utils import instantiate
from omegaconf import DictConfig, open_dict

from sigsift.cli.launching import LauncherExecutor, MakeLauncher
from sigsift.cli.train import plan_of
from sigsift.data.module import FrameDataModule
from sigsift.errors import UserError
from sigsift.files import digest
from sigsift.reporting.progress import announce
from sigsift.reporting.report import write_report
from sigsift.reporting.sweep import summarise_sweep
from sigsift.result import Result
from sigsift.training.manifest import Failure
from sigsift.workflows.plan import Plan, folder_name
from sigsift.workflows.train import train_all


def run_sweep(
    master: DictConfig,
    configs: list[DictConfig],
    make_launcher: MakeLauncher,
    jobs: int | None,
    threads: int | None,
) -> None:
    plans, log = _plans(configs), instantiate(master.logger)
    identity = digest([plan.output.identity for plan in plans])[:8]
    experiment = plans[0].choices.get("experiment", "sweep")
    folder = Path(master.out or f"outputs/{folder_name(experiment)}-{identity}").expanduser()
    plans = [replace(plan, out=folder / f"{folder_name(plan.title)}-seed{plan.base.seed}") for plan in plans]
    master.hydra.sweep.dir = str(folder)
    executor = LauncherExecutor(master.hydra.launcher, make_launcher, jobs)
    outcomes = train_all(plans, master.cache, executor, threads)
    results: list[Result] = []
    for plan, outcome in zip(plans, outcomes, strict=True):
        if isinstance(outcome, Failure):
            announce(f"{plan.title}, seed {plan.base.seed}, failed. {outcome.message}")
            continue
        results.append(outcome)
        log.log_run(outcome, plan.output.folder, plan.config, group=folder.resolve().name)
    if results:
        summarise_sweep(results, folder)
        print(f"The runs are in {folder}")
        if "experiment" in plans[0].choices:
            print(f"Report: {write_report(folder)}")
    if len(results) < len(plans):
        raise UserError(f"{len(plans) - len(results)} of {len(plans)} runs failed, for the reasons above.")


def _plans(configs: list[DictConfig]) -> list[Plan]:
    if len({(config.out, config.cache) for config in configs}) > 1:
        raise UserError("A sweep has one out= and one cache=. Its runs get a folder each inside out=.")
    paths = {config.dataset.get("path") for config in configs} - {None}
    datasets: dict[str, FrameDataModule] = {}
    plans = []
    for config in configs:
        hydra = config.hydra
        with open_dict(config):
            del config["hydra"]
        plans.append(plan_of(config, hydra, datasets, named=["dataset.path"] if len(paths) > 1 else []))
    return list({(plan.title, plan.output.identity): plan for plan in plans}.values())
