"""`sigsift evaluate`: a finished run on every frame of another dataset."""

from typing import Any

from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from sigsift.reporting.tables import print_run
from sigsift.workflows.evaluate import evaluate
from sigsift.workflows.run import Run


def run(config: DictConfig) -> None:
    log = instantiate(config.logger)
    trained, data = Run.open(config.run), instantiate(config.dataset, _convert_="all")
    result, folder = evaluate(trained, data, config.out, config.snr_source, config.pool)
    print_run(result)
    plain: Any = OmegaConf.to_container(config, resolve=True)
    log.log_run(result, folder, plain)
    print(f"The result is in {folder}")
