"""A run may come from anyone. These checks keep its run.json from running code or filling the memory."""

import ast
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path

from torch import Tensor, nn

from sigsift.errors import UserError
from sigsift.runtime.recording import printable

_MAX_STEPS = 12  # from a model's name to its built-in base: each subclass or import is one
# A model may make weights that it then replaces, as when it swaps the head of a stock network.
_SLACK, _SPARE_TENSORS, _SPARE_VALUES = 4, 2000, 10**8


def check_importable(target: str, run: Path) -> None:
    """Importing a module runs it, so allow only one of the user's own whose source defines this model."""
    module, _, name = target.rpartition(".")
    shown = printable(target)
    if module in sys.modules:
        if name not in vars(sys.modules[module]):  # asking the module itself may import another
            raise UserError(f"Cannot import the model {shown}: its module has no such class.")
        return
    if not module.startswith("sigsift.models."):
        root, file = _locate(module) or (None, None)
        if root is None or file is None:
            raise UserError(f"Cannot import the model {shown}. Put its module on PYTHONPATH.")
        asked = [
            Path(entry).resolve() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry
        ]
        if file.is_relative_to(run.resolve()) and not (root in asked and root.is_relative_to(run.resolve())):
            raise UserError(
                f"The model {shown} lies inside the run, and no code is loaded from a run. "
                "If you trust it, move it out."
            )
    if not _is_model(target, _MAX_STEPS):
        raise UserError(
            f"{shown} is not a subclass of sigsift's Classifier, as far as its source shows. "
            "If you trust its module, import it in Python before you open the run."
        )


def _locate(module: str) -> tuple[Path, Path] | None:
    """The folder that a module is found through, and its source. Not even its packages are imported."""
    first, *rest = module.split(".")
    if not all(part.isidentifier() for part in (first, *rest)) or first == "__main__":
        return None
    spec = importlib.util.find_spec(first)
    for part in rest:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    if spec is None or not (spec.origin or "").endswith(".py"):
        return None
    file = Path(str(spec.origin)).absolute()
    return file.parents[len(rest) + (file.stem == "__init__")].resolve(), file.resolve()


def _is_model(target: str, steps: int) -> bool:
    """Whether source alone leads from a dotted name, by way of bases and imports, to sigsift's models."""
    if target.startswith("sigsift.models."):
        return True
    module, _, name = target.rpartition(".")
    if not steps or not (found := _locate(module)):
        return False
    try:
        tree = ast.parse(found[1].read_bytes())
    except SyntaxError as error:
        raise UserError(f"Cannot import {found[1]}: {error}.") from error
    package = module if found[1].stem == "__init__" else module.rpartition(".")[0]
    imports = list(_imports(tree, package))

    def origins(dotted: str) -> list[str]:
        first, dot, rest = dotted.partition(".")
        named = [f"{source}{dot}{rest}" for alias, source in imports if alias == first]
        return named or [source.replace("*", dotted) for alias, source in imports if alias == "*"]

    leads = [lead for base in _bases(tree, name) for lead in (*origins(base), f"{module}.{base}")]
    if steps < _MAX_STEPS:  # A base may be handed on by a package, but a run names the defining module.
        leads += origins(name)
    return any(_is_model(lead, steps - 1) for lead in leads)


def _bases(tree: ast.Module, name: str) -> Iterator[str]:
    """What a module's class derives from, or what the name is another name for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef) and node.name == name:
            yield from map(ast.unparse, node.bases)
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            yield ast.unparse(node.value)


def _imports(tree: ast.Module, package: str) -> Iterator[tuple[str, str]]:
    """Each name that a module imports, and what it stands for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                first = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (first, first)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from ((alias.asname or alias.name, f"{source}.{alias.name}") for alias in node.names)


@contextmanager
def no_larger_than(weights: Mapping[str, Tensor]) -> Iterator[None]:
    """Stop building a model as soon as it far outgrows its saved weights, before their memory is filled."""
    tensors = _SLACK * len(weights) + _SPARE_TENSORS
    values = _SLACK * sum(weight.numel() for weight in weights.values()) + _SPARE_VALUES
    builder = threading.get_ident()

    def count(layer: nn.Module, name: str, weight: Tensor) -> None:
        nonlocal tensors, values
        if threading.get_ident() == builder and not nn.parameter.is_lazy(weight):
            tensors, values = tensors - 1, values - weight.numel()
            if min(tensors, values) < 0:
                raise ValueError("its options ask for far more weights than were saved")

    with nn.modules.module.register_module_parameter_registration_hook(count):
        yield
