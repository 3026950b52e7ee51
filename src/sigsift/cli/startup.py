"""Importing torch and Lightning takes seconds. What can be checked without them is checked first."""

import gc
import importlib
import sys
from pathlib import Path
from types import ModuleType

from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from sigsift.errors import UserError


def check_quickly(config: DictConfig) -> None:
    """Refuse a missing option, a mistyped path and a recipe that is out of range."""
    if "manifest" in config:  # a launched job takes nothing else from its config
        return
    for group in config.keys() - {"hydra"}:
        if OmegaConf.is_config(value := config[group]):
            OmegaConf.to_container(value, throw_on_missing=True)
    ours = OmegaConf.select(config, "dataset._target_", default="").startswith("sigsift.")
    for key in ("run", "start", *["dataset.path"] * ours):
        path = OmegaConf.select(config, key)
        if path is not None and not Path(str(path)).expanduser().exists():
            raise UserError(f"{path} does not exist. Check the path in {key}=.")
    if "recipe" in config:
        instantiate(config.recipe)


def import_quickly(name: str) -> ModuleType:
    """Imports make a great many lasting objects, and looking for garbage among them is wasted time."""
    if name in sys.modules:
        return sys.modules[name]
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()
