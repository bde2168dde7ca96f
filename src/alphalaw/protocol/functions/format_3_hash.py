"""The hash of a function's helpers that studies in ledger format 3 recorded.

It shows whether the function of such a study is still the same, so its value must never change. Newer studies
use `code_hashes.py`.
"""

import ast
import inspect
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from alphalaw.digest import digest
from alphalaw.protocol.functions.code_hashes import names_in, source_hash
from alphalaw.protocol.functions.user_modules import is_alphalaw, is_installed, normalised_code, syntax_tree

CONSTANTS = (str, int, float, tuple)


def helpers_hash(function: Callable[..., Any]) -> str:
    """Hash the function's file, and the user's own modules that it imports. Comments and layout do not count.

    A script or notebook also holds the study's settings, so it is not hashed whole. For a function that is written in
    one, the hash covers only that function and the variables and functions that it uses.
    """
    return digest(sorted(set(_code_of(function, []))))


def _code_of(target: Any, visited: list[Any]) -> Iterator[str]:
    """Yield the texts that are hashed for a function, or for something that it names."""
    if any(target is earlier for earlier in visited):
        return
    visited.append(target)
    is_the_function_itself = len(visited) == 1
    if isinstance(target, partial):
        yield repr([value for value in (*target.args, *target.keywords.values()) if isinstance(value, CONSTANTS)])
        target = target.func
    target = inspect.unwrap(getattr(target, "__func__", target))
    if not (inspect.isfunction(target) or inspect.isclass(target) or inspect.ismodule(target)):
        target = type(target)

    module = inspect.getmodule(target)
    if module is None:
        return
    if module.__name__ != "__main__":
        yield from _code_of_module(module, even_if_library=is_the_function_itself)
        return
    yield source_hash(target)
    for name, value in _named_by(target).items():
        if isinstance(value, CONSTANTS) or (name.isupper() and isinstance(value, dict | list)):
            yield f"{name} = {value!r}"
        else:
            yield from _code_of(value, visited)


def _code_of_module(module: ModuleType, *, even_if_library: bool) -> Iterator[str]:
    file = Path(getattr(module, "__file__", None) or "")
    is_library = is_installed(file) or is_alphalaw(module.__name__)
    if file.suffix != ".py" or not file.is_file() or (is_library and not even_if_library):
        return
    n_enclosing_packages = module.__name__.count(".")
    if file.stem == "__init__":
        n_enclosing_packages += 1
    yield from _code_with_imports(file, root=file.parents[n_enclosing_packages], visited=set())


def _named_by(target: Any) -> dict[str, Any]:
    """Return a class's methods, or the global and enclosing variables that a function reads."""
    if not inspect.isfunction(target):
        return {name: value for name, value in vars(target).items() if inspect.isfunction(value)}
    global_variables = target.__globals__
    used_globals = {name: global_variables[name] for name in names_in(target.__code__) if name in global_variables}
    return used_globals | dict(inspect.getclosurevars(target).nonlocals)


def _code_with_imports(file: Path, root: Path, visited: set[Path]) -> Iterator[str]:
    """Yield the code of a file, and of those under `root` that it imports, directly or not."""
    visited.add(file)
    yield normalised_code(file)
    for node in ast.walk(syntax_tree(file)):
        if isinstance(node, ast.Import):
            folder = root
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            folder = file.parents[node.level - 1] if node.level else root
            package = node.module or ""
            names = [package, *(f"{package}.{alias.name}" for alias in node.names)]
        else:
            continue
        for name in names:
            path = folder.joinpath(*name.split("."))
            for imported in (path.with_suffix(".py"), path / "__init__.py"):
                if imported not in visited and imported.is_file() and not is_installed(imported):
                    yield from _code_with_imports(imported, root, visited)
