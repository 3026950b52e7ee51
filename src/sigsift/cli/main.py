"""The `sigsift` command. It imports nothing slow until Hydra has accepted the arguments."""

import argparse
import atexit
import gc
import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import hydra
import yaml
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

import sigsift
from sigsift.cli.startup import check_quickly, import_quickly
from sigsift.errors import UserError, explain

COMMANDS = {
    "train": "train classifiers: one run, a sweep (-m) or an experiment of the papers",
    "evaluate": "score a finished run on another dataset",
    "predict": "label the signals in a recording",
    "inspect": "count and draw a dataset, and warn of its flaws",
    "export": "write a run as an ONNX bundle",
    "report": "make one HTML page of many runs",
    "dashboard": "save a ready dashboard to your W&B project",
}
EXAMPLES = """
Examples:
  sigsift train
  sigsift train dataset=rml2016_10b dataset.path=RML2016.10b.tar.bz2 model=mc_resnet recipe=wang
  sigsift train -m strategy=all_snr,single_snr,adapt seed=0,1,2 out=outputs/sweep
  sigsift report runs=outputs/sweep

`sigsift COMMAND --help` shows a command's options."""
PATHS = ("out", "cache", "run", "runs", "input", "start", "dataset.path")

_PACKAGE = Path(sigsift.__file__).parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def main() -> None:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help"):
        listing = "\n".join(f"  {name:10} {purpose}" for name, purpose in COMMANDS.items())
        print(f"usage: sigsift COMMAND [option=value ...]\n\n{listing}\n{EXAMPLES}")
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that workers are cleaned up
    atexit.register(gc.freeze)  # collecting torch's objects on the way out takes most of a second
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then passes errors on, instead of printing them its own way
    warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
    with _without_traceback():
        if command not in COMMANDS:
            raise UserError(f"There is no command {command!r}. Choose from {', '.join(COMMANDS)}.")
        # Hydra takes no flag between two overrides, and users put -m anywhere.
        sweep = [argument for argument in arguments if argument in ("-m", "--multirun")]
        extension, arguments = _take_config_dir(arguments)
        rest = [_quote_path(argument, bool(sweep)) for argument in arguments if argument not in sweep]
        sys.argv = [f"sigsift {command}", *sweep, *extension, *rest]
        hydra.main(str(CONF), command, version_base="1.3")(partial(_run, command))()


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("\nInterrupted. The same command carries on from here.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os._exit(141)
    except Exception as error:
        if (message := mistake(error)) is None:
            raise
        sys.exit(f"error: {message}")


def mistake(error: BaseException) -> str | None:
    """What to tell the user, if the error is theirs to mend. Hydra wraps errors in its own."""
    cause: BaseException | None = error
    while cause is not None:
        if message := explain(cause):
            return message
        cause = cause.__cause__
    if isinstance(error, MissingMandatoryValue):
        return f"This command needs {error.full_key}=. See --help."
    if isinstance(error, OverrideParseException):
        return f"Cannot read {error.override!r}. Write name=value, and lists as name=[1,2]."
    if isinstance(error, yaml.YAMLError):
        return " ".join(str(error).split())
    if isinstance(error, HydraException | OmegaConfBaseException):
        text = str(error).split("Config search path")[0].split("See https://")[0]
        return " ".join(text.replace("\n\t", ", ").replace(":,", ":").split()) or repr(error.__cause__)
    return None


def _take_config_dir(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Part --config-dir from the rest. Hydra would ignore a file there that has a built-in's name."""
    parser = argparse.ArgumentParser(prog="sigsift", add_help=False, allow_abbrev=False)
    parser.add_argument("--config-dir", "-cd", type=Path)
    known, rest = parser.parse_known_args(arguments)
    if known.config_dir is None:
        return [], rest
    folder = known.config_dir.expanduser()
    for built_in in sorted(CONF.rglob("*.yaml")):
        own = folder / built_in.relative_to(CONF)
        if own.is_file() and not own.samefile(built_in):
            raise UserError(f"{own} has the name of a built-in config, and would be ignored. Rename it.")
    for own in sorted(path for group in CONF.iterdir() for path in (folder / group.name).rglob("*.yaml")):
        _check_header(own)
    return [f"--config-dir={folder}"], rest


def _check_header(path: Path) -> None:
    """Hydra sees `# @package` only at the very start, and without it the file's settings change nothing."""
    text = path.read_bytes()
    if re.search(rb"(?m)^(\xef\xbb\xbf)?\s*#\s*@package", text) and not re.match(rb"\s*#\s*@", text):
        raise UserError(
            f"{path} must begin with its `# @package` line. Move that up, and save without a BOM."
        )


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def _quote_path(argument: str, sweep: bool) -> str:
    """Keep a path whole, where Hydra would trip over an accent or a bracket, or read 2018_01 as a number."""
    key, equals, value = argument.partition("=")
    if key.lstrip("+") not in PATHS or value in ("", "null") or value[0] in "'\"" or "${" in value:
        return argument
    several = sweep and key in ("dataset.path", "start") and not Path(value).exists()
    return key + equals + ",".join(map(quote, value.split(",") if several else [value]))


def quote(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _run(command: str, config: DictConfig) -> None:
    with _without_traceback():  # here too, or Hydra would add lines of its own
        check_quickly(config)
        import_quickly(f"sigsift.cli.{command}").run(config)
