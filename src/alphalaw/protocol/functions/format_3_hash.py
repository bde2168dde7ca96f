"""The hash of a function's helpers that studies in ledger format 3 recorded.

It shows whether the function of such a study is still the same, so its value must never change.
"""

import ast
import inspect
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

from alphalaw.digest import digest
from alphalaw.protocol.functions.code_hashes import source_hash
from alphalaw.protocol.functions.user_modules import is_installed, normalised_code, syntax_tree

CONSTANTS = (str, int, float, tuple)


def helpers_hash(function: Callable[..., Any]) -> str:
    """Of its file, and the user's own modules which that imports. Comments and layout do not count.

    A script or notebook also holds the study's settings, so there only what the function names is taken.
    """
    return digest(sorted(set(_code_of(function, []))))


def _code_of(thing: Any, seen: list[Any]) -> Iterator[str]:
    if any(thing is each for each in seen):
        return
    seen.append(thing)
    if isinstance(thing, partial):
        yield repr([value for value in (*thing.args, *thing.keywords.values()) if isinstance(value, CONSTANTS)])
        thing = thing.func
    thing = inspect.unwrap(getattr(thing, "__func__", thing))
    if not (inspect.isfunction(thing) or inspect.isclass(thing) or inspect.ismodule(thing)):
        thing = type(thing)
    if not (module := inspect.getmodule(thing)):
        return
    if module.__name__ != "__main__":
        file = Path(getattr(module, "__file__", None) or "")
        is_library = is_installed(file) or module.__name__.partition(".")[0] == "alphalaw"
        # The function's own file counts even where it is installed.
        if file.suffix == ".py" and file.is_file() and (len(seen) == 1 or not is_library):
            depth = module.__name__.count(".") + (file.stem == "__init__")
            yield from (text for _, text in _own_modules(file, file.parents[depth]))
        return
    yield source_hash(thing)
    for name, value in _named_by(thing).items():
        if isinstance(value, CONSTANTS) or (name.isupper() and isinstance(value, dict | list)):
            yield f"{name} = {value!r}"
        else:
            yield from _code_of(value, seen)


def _named_by(thing: Any) -> dict[str, Any]:
    """A class's methods, or the global and enclosing variables that a function reads."""
    if not inspect.isfunction(thing):
        return {name: value for name, value in vars(thing).items() if inspect.isfunction(value)}

    def names(code: CodeType) -> set[str]:
        return set(code.co_names).union(*(names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))

    named = {name: thing.__globals__[name] for name in names(thing.__code__) if name in thing.__globals__}
    return named | dict(inspect.getclosurevars(thing).nonlocals)


def _own_modules(file: Path, root: Path, seen: set[Path] | None = None) -> Iterator[tuple[Path, str]]:
    """A file and those under `root` that it imports, directly or not, each with its code."""
    seen = set() if seen is None else seen
    seen.add(file)
    yield file, normalised_code(file)
    for node in ast.walk(syntax_tree(file)):
        if isinstance(node, ast.Import):
            base, names = root, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = file.parents[node.level - 1] if node.level else root
            names = [node.module or "", *(f"{node.module or ''}.{alias.name}" for alias in node.names)]
        else:
            continue
        for path in (base.joinpath(*name.split(".")) for name in names):
            for found in (path.with_suffix(".py"), path / "__init__.py"):
                if found not in seen and found.is_file() and not is_installed(found):
                    yield from _own_modules(found, root, seen)
