"""Files that appear whole or not at all, and that say which format they are in."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints, is_typeddict

from sigsift.errors import UserError, is_number

_fields = cache(get_type_hints)


def default_cache() -> Path:
    """Where frame stores and fits are kept unless `cache=` says otherwise."""
    return Path(os.environ.get("SIGSIFT_CACHE") or Path.home() / ".cache" / "sigsift")


def digest(value: object) -> str:
    """A short, stable name for plain data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(value, ensure_ascii=False, allow_nan=False), encoding="utf-8")


def check_version(path: Path, found: object, supported: int) -> None:
    """Refuse a stored file whose format this release does not know."""
    if not isinstance(found, int):
        raise UserError(f"{path} has no format version, so sigsift did not write it.")
    if found > supported:
        raise UserError(
            f"{path} has format version {found}, and this sigsift reads up to {supported}. Upgrade sigsift."
        )


def read_json(path: Path, supported: int) -> Any:
    """Read a JSON object that sigsift wrote with a `format_version` of at most `supported`."""
    try:
        value = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}") from error
    check_version(path, value.get("format_version") if isinstance(value, dict) else None, supported)
    return value


def check_layout(value: Any, hint: Any, where: str) -> None:
    """Raise a ValueError unless JSON data is of the type `hint`: a TypedDict, or a part of one."""
    kind = dict if is_typeddict(hint) else get_origin(hint) or hint
    if kind is Literal:
        fits = value in get_args(hint)
    else:
        fits = isinstance(value, int | float if kind is float else kind)
    if not fits or (kind in (int, float) and not is_number(value)):
        raise ValueError(f"{where!r} cannot be {value!r:.40}")
    if is_typeddict(hint):
        if missing := hint.__required_keys__ - value.keys():
            raise ValueError(f"{where!r} has no {min(missing)!r}")
        for key, field in _fields(hint).items():
            if key in value:
                check_layout(value[key], field, key)
    elif kind in (list, dict):
        for item in value.values() if kind is dict else value:
            check_layout(item, get_args(hint)[-1], where)
