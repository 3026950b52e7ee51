"""Expands a sweep into configs, and lets sigsift's scheduler send their rounds to the launcher.

Every Hydra program imports this module as it starts, so sigsift itself is imported late.
"""

from collections.abc import Mapping, Sequence

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.plugins.launcher import Launcher
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class SigsiftSweeper(Sweeper):
    def __init__(
        self,
        params: Mapping[str, object] | None = None,
        runs: Sequence[str] | None = None,
        jobs: int | None = None,
        published: str | None = None,
        sizes: Mapping[str, Mapping[str, object]] | None = None,
        threads: int | None = None,
    ) -> None:
        """`params` is swept as by Hydra's own sweeper, and each of `runs` is a line of overrides on top.

        The command line overrides both. `jobs` limits a round's jobs, and `threads` are an all-SNR fit's.
        An experiment has `sizes`, and reads `dataset.path=` as the dataset `published`.
        """
        self.params, self.runs, self.jobs = params or {}, runs or [""], jobs
        self.published, self.sizes, self.threads = published, sizes, threads

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.context, self.task_function, self.master = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> None:
        from sigsift.cli.startup import check_quickly, import_quickly
        from sigsift.errors import check_number

        for name in ("jobs", "threads"):
            check_number(f"hydra.sweeper.{name}", getattr(self, name), whole=True, optional=True)
        configs = self._configs(arguments)
        for config in configs:
            check_quickly(config)
        run_sweep = import_quickly("sigsift.cli.sweep").run_sweep
        run_sweep(self.master, configs, self._launcher, self.jobs, self.threads)

    def _configs(self, arguments: list[str]) -> list[DictConfig]:
        from sigsift.cli.experiments import Size, check_one_experiment, names_a_file

        from_file = names_a_file(arguments)
        size = Size.choose(self.master.size, self.sizes, from_file) if self.sizes else None
        first = [f"dataset={self.published}"] if from_file and self.published else []
        first += [f"{key}={value}" for key, value in self.params.items()]
        lines = (size and size.runs) or self.runs
        configs = [config for line in lines for config in self._expand([*first, *line.split(), *arguments])]
        check_one_experiment(self.master, configs)
        if size:
            for config in configs:
                size.apply(config)
        return configs

    def _expand(self, overrides: list[str]) -> list[DictConfig]:
        loader = self.context.config_loader
        parsed = OverridesParser.create(config_loader=loader).parse_overrides(overrides)
        [expanded] = BasicSweeper.split_arguments(parsed, max_batch_size=None)
        return [loader.load_sweep_config(self.master, each) for each in expanded]

    def _launcher(self) -> Launcher:
        return Plugins.instance().instantiate_launcher(
            hydra_context=self.context, task_function=self.task_function, config=self.master
        )
