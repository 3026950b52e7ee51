"""A digest of code, so that nothing cached outlives the code that made it."""

import ast
import functools
import importlib.util
import inspect
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from sigsift.files import digest

# Models and strategies import these, but data has its own fingerprint, and the rest changes no result.
NOT_DECIDING = ("sigsift.data", "sigsift.errors", "sigsift.result", "sigsift.files")


def code_digest(*roots: ModuleType | type, skip: tuple[str, ...] = ()) -> str:
    """Digest the modules that hold `roots`, and the project's own modules that they import.

    Comments, docstrings and layout do not count, nor do modules whose names start with one of `skip`.
    """
    code: dict[str, str] = {}
    pending: list[ModuleType] = []
    for root in roots:
        module = root if isinstance(root, ModuleType) else sys.modules[root.__module__]
        if getattr(module, "__file__", None):
            pending.append(module)
        else:
            _add_from_notebook(root.__name__, root, module, code)
    while pending:
        module = pending.pop()
        if module.__name__ not in code and not module.__name__.startswith(skip):
            code[module.__name__], imports = _read(module, id(module.__spec__))
            pending += imports
    return digest(code)


@functools.cache
def _read(module: ModuleType, _loading: int) -> tuple[str, list[ModuleType]]:
    """Once for each time that the module is loaded, since a later edit on disk is not what runs."""
    tree = _parse(Path(inspect.getfile(module)).read_text(encoding="utf-8"))
    return digest(ast.dump(tree)), list(_own_imports(module, tree))


def _add_from_notebook(name: str, value: object, notebook: ModuleType, code: dict[str, str]) -> None:
    """A notebook keeps the source of functions only, so follow the names that those use."""
    if isinstance(value, int | float | str | tuple | list | dict):
        code[name] = repr(value)
    elif name not in code and getattr(value, "__module__", None) == notebook.__name__:
        members = vars(value).values() if inspect.isclass(value) else [value]
        trees = [_parse(inspect.getsource(member)) for member in members if inspect.isfunction(member)]
        code[name] = "".join(map(ast.dump, trees))
        nodes = [node for tree in trees for node in ast.walk(tree)]
        names = [node for node in nodes if isinstance(node, ast.Name)]
        local = {node.arg for node in nodes if isinstance(node, ast.arg)}
        local |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
        for other in ({node.id for node in names} - local) & vars(notebook).keys():
            _add_from_notebook(other, vars(notebook)[other], notebook, code)


def _parse(source: str) -> ast.Module:
    tree = ast.parse(textwrap.dedent(source))
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                line
                for line in node.body
                if not (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
            ]
    return tree


def _own_imports(module: ModuleType, tree: ast.Module) -> Iterator[ModuleType]:
    """What a module imports, at its top, from sigsift, from its own package or from the files beside it."""
    names = []
    for node in tree.body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
            names += [source, *(f"{source}.{alias.name}" for alias in node.names)]
    folder = Path(inspect.getfile(module)).parent
    for name in names:
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        own = name.split(".")[0] in ("sigsift", module.__name__.split(".")[0]) or Path(file).parent == folder
        if own and file.endswith(".py"):
            yield sys.modules[name]
