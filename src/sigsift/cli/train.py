"""`sigsift train`: from configs to plans, and from results to the screen and W&B."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from sigsift.cli.main import key_of
from sigsift.data.module import FrameDataModule
from sigsift.errors import UserError
from sigsift.files import digest
from sigsift.models.architecture import Architecture
from sigsift.reporting.tables import print_run
from sigsift.result import Result
from sigsift.training.fit import Fit
from sigsift.training.worker import work
from sigsift.workflows.plan import Plan
from sigsift.workflows.run import Run
from sigsift.workflows.train import train

NAMING = ("dataset", "model", "strategy")
GROUPS = (*NAMING, "transform", "recipe", "trainer", "experiment")
NOT_NAMING = ("seed", "out", "cache", "logger", "hydra", "experiment", "size")


def run(config: DictConfig) -> None:
    if "manifest" in config:  # a job that the sweeper launched
        work(Path(config.manifest))
        return
    plan, log = plan_of(config, HydraConfig.get(), {}), instantiate(config.logger)
    result: Result = train(plan, config.cache)
    print_run(result)
    log.log_run(result, plan.output.folder, plan.config)
    print(f"The run is in {plan.output.folder}")


def plan_of(
    config: DictConfig, hydra: Any, datasets: dict[str, FrameDataModule], named: Sequence[str] = ()
) -> Plan:
    """`datasets` holds those that are open already. A path names the run only if its key is in `named`."""
    plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    overrides = [
        text for text in hydra.overrides.task if key_of(text).split(".")[0].split("/")[0] not in NOT_NAMING
    ]
    given = dict(text.split("=", 1) for text in overrides if "=" in text)
    chosen = {group: hydra.runtime.choices.get(group) or given.get(group) for group in GROUPS}
    choices = {group: str(choice) for group, choice in chosen.items() if choice}
    if config.size is not None:
        if not hydra.sweeper.get("sizes"):
            raise UserError("size= belongs to an experiment. Add experiment=NAME, or leave size out.")
        choices["size"] = config.size
    key = digest(plain["dataset"])
    if key not in datasets:
        datasets[key] = instantiate(config.dataset, _convert_="all")
    recipe, strategy = instantiate(config.recipe), instantiate(config.strategy, _convert_="all")
    if config.start is None:
        transform = instantiate(config.transform, _convert_="all")
        base = Fit.of(datasets[key], Architecture.from_json(plain["model"]), transform, recipe)
    elif {"model", "transform"} & {key_of(text).split(".")[0] for text in overrides}:
        raise UserError(
            "With start=, the model and transform are those of that run. Leave model and transform out."
        )
    else:
        base = Run.open(config.start).fit_from(datasets[key], recipe)
        choices["model"], plain["model"] = base.model.kind.__name__, base.model.to_json()
    details = [text for text in overrides if key_of(text) not in (*NAMING, *{"dataset.path"} - {*named})]
    return Plan(
        base=replace(base, seed=config.seed, trainer=plain["trainer"] or None),
        strategy=strategy,
        out=config.out,
        baseline=config.baseline,
        name=" ".join([*(choices[group] for group in NAMING), *sorted(details)]),
        choices=choices,
        overrides=[text for text in overrides if key_of(text) not in GROUPS],
        config=plain,
    )
