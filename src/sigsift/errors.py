"""The error that the command line prints without a traceback, and checks of options that raise it."""

import errno
import math
import sys
from typing import TypeGuard

# What torch's plain RuntimeError says when the CPU, the GPU's driver or its libraries have no memory left.
_NO_MEMORY = ("can't allocate memory", "out of memory", "_ALLOC_FAILED")


class UserError(Exception):
    """A mistake that the user can mend. The message names the cause and the fix, in a line or two."""


def is_number(value: object) -> TypeGuard[float]:
    """Whether a value is a finite number that a float can hold."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max


def check_number(
    option: str,
    value: object,
    *,
    least: float | None = None,
    most: float = math.inf,
    whole: bool = False,
    optional: bool = False,
) -> None:
    """Refuse an option that is not a number from `least` to `most`. By default it must be above zero."""
    if value is None and optional:
        return
    right_kind = isinstance(value, int) or not whole
    if is_number(value) and right_kind and (value > 0 if least is None else value >= least) and value <= most:
        return
    limits = "above 0" if least is None else f"of {least:g} or more"
    limits += "" if math.isinf(most) else f", at most {most:.10g}"
    raise UserError(f"{option} is {value!r:.80}. Give a {'whole ' if whole else ''}number {limits}.")


def check_choice(option: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise UserError(f"{option} is {value!r}. Choose from {', '.join(filter(None, choices))}.")


def check_flag(option: str, value: object) -> None:
    if not isinstance(value, bool):
        raise UserError(f"{option} is {value!r}. Give true or false.")


def explain(error: BaseException) -> str | None:
    """The line to show for an error that the user can mend, or None if it is a fault in some code."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space or move cache= and out=, then run the same command again."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    refused = isinstance(error, RuntimeError) and any(words in str(error) for words in _NO_MEMORY)
    if refused or isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return "Out of memory. Lower recipe.batch_size, or free the device, then run the same command again."
    return None
