"""Find the results under a folder."""

from pathlib import Path

from sigsift.errors import UserError
from sigsift.result import Result, read_result


def read_results(runs: Path) -> list[Result]:
    """Every result.json under `runs`, in order of path. Hidden folders hold unfinished writes."""
    if not runs.is_dir():
        raise UserError(f"{runs} is not a folder. Set runs= to a folder that holds finished runs.")
    found = sorted(runs.rglob("result.json"))
    paths = [path for path in found if not any(part[0] == "." for part in path.relative_to(runs).parts)]
    if not paths:
        raise UserError(f"{runs} holds no result.json. Set runs= to the out= of a finished run or sweep.")
    return [_read(path) for path in paths]


def _read(path: Path) -> Result:
    try:
        return read_result(path.parent)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
