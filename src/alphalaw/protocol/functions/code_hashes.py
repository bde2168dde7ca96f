"""Hashes of a user's function, of its code and of the values that it was made with.

`UserFunction` builds its fingerprint from them, and a study locks that as it locks a prompt. Stored studies hold these
hashes, so a change to what is hashed would make every such study refuse to go on.
"""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from alphalaw.digest import digest
from alphalaw.protocol.functions.user_modules import file_of, imported_files, is_alphalaw, normalised_code, own_file

PLAIN_VALUES = (str, bytes, int, float, complex, type(None), range, Decimal, Fraction, Enum, PurePath, np.generic)
"""Types whose `repr` is the same in every process."""
CHANGING_METHODS = {
    *("append", "appendleft", "extend", "insert", "add", "update", "setdefault"),
    *("pop", "popleft", "popitem", "remove", "discard", "clear", "sort"),
}
"""Methods that change the list, set or dictionary on which they are called."""
CONSTRUCTORS = ("__init__", "__post_init__")
UNIQUE_TO_A_RUN = {"mkdtemp", "mkstemp", "uuid1", "uuid4", "token_hex", "getpid", "now", "time", "monotonic"}
"""Functions whose result differs in every process."""
SECRET_NAME = re.compile(r"api_?key|secret|password|(^|_)token$", re.IGNORECASE)
"""Variables with such names are left out, so that an API key can be replaced in the middle of a study."""
MAX_DEPTH = 20
"""How many levels of nested values are described."""


def source_hash(function: Callable[..., Any]) -> str:
    """Hash the function's own source. The result is empty where Python keeps none."""
    with suppress(OSError, TypeError):
        return digest(inspect.getsource(function))
    return ""


def code_hash(files: set[Path]) -> str:
    """Hash the code in these files. Their names, comments and layout do not count."""
    return digest(sorted({normalised_code(file) for file in files}))


def defining_file(function: Callable[..., Any]) -> Path | None:
    """Return the module in which a callable is written, even an installed one. A script or notebook gives None."""
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(getattr(function, "__func__", function))
    module_name = getattr(function, "__module__", None) or "__main__"
    if module_name == "__main__" or is_alphalaw(module_name):
        return None
    file = file_of(sys.modules.get(module_name))
    return file.resolve() if file and file.suffix == ".py" and file.is_file() else None


class Ingredients:
    """What a callable that is given in Python is made of.

    Its ingredients are the arguments of its factory, `partial`, constructor or decorator, such as the 0.5 in
    `partial(grade, threshold=0.5)`. In a script or notebook, they include the global variables that it uses.
    The script as a whole does not count, because it also holds the study's settings. Neither does a variable that
    the function changes as it runs, such as a counter or a cache.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._files: set[Path] = set()
        self._changing_names: set[str] = set()
        self._visited: dict[int, object] = {}
        # The first pass finds the variables that change, so that the second can leave them out.
        self._describe(function, 0)
        self._visited.clear()
        self.hash = digest(self._describe(function, 0))
        """The hash of all its parts."""
        self.files = imported_files(self._files)
        """The user's modules in which its parts are written."""

    def _describe(self, value: Any, depth: int) -> Any:
        """Return a description that is JSON, and is the same in every process."""
        if isinstance(value, PLAIN_VALUES):
            return repr(value)
        if isinstance(value, re.Pattern):
            return [repr(value.pattern), value.flags]
        if isinstance(value, np.ndarray):
            return self._describe(value.tolist(), depth)
        if depth > MAX_DEPTH:
            return None
        if isinstance(value, list | tuple):
            return [self._describe(item, depth + 1) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(repr(item) for item in value if isinstance(item, (*PLAIN_VALUES, tuple)))
        if id(value) in self._visited:
            return None
        # Keeping the value alive stops Python from giving its id to another.
        self._visited[id(value)] = value
        if isinstance(value, dict):
            variables = {}
            for key in value:
                name = key if isinstance(key, str) else repr(self._describe(key, depth))
                variables[name] = value[key]
            return self._describe_variables(variables, depth)
        return self._describe_variables(self._parts(value), depth)

    def _describe_variables(self, variables: Mapping[str, Any], depth: int) -> dict[str, Any]:
        description = {}
        for name in sorted(variables):
            if name not in self._changing_names and not SECRET_NAME.search(name):
                description[name] = self._describe(variables[name], depth + 1)
        return description

    def _parts(self, value: Any) -> dict[str, Any]:
        """Return what a callable, class, module or other object is made of, by name.

        A part that is not a variable gets a name in brackets, such as "(code)", so that it cannot clash with one.
        """
        if isinstance(value, partial):
            return {"(function)": value.func} | _arguments_by_name(value)
        if inspect.ismethod(value):
            return {"(function)": value.__func__, "(object)": value.__self__}
        if isinstance(value, staticmethod | classmethod):
            return {"(function)": value.__func__}
        if isinstance(value, property):
            return {"(function)": value.fget}
        if inspect.ismodule(value):
            self._follow_if_users_own(value.__name__)
            return {"(name)": value.__name__}
        if inspect.isfunction(value):
            return self._parts_of_function(value)
        if inspect.isclass(value):
            return self._parts_of_class(value)

        parts: dict[str, Any] = {"(class)": type(value)}
        attributes = getattr(value, "__dict__", {})
        if self._follow_if_users_own(type(value).__module__) or isinstance(value, SimpleNamespace):
            slots = [name for name in getattr(type(value), "__slots__", ()) if not name.startswith("__")]
            return parts | attributes | {name: getattr(value, name, None) for name in slots}
        # A library's object, such as an HTTP client, counts only by its class and by any function that it wraps.
        return parts | {"(function)": attributes.get("__wrapped__")}

    def _parts_of_function(self, function: FunctionType) -> dict[str, Any]:
        """Return a user's function's code, defaults and closure. A library's function counts by its name alone."""
        module_name = function.__globals__.get("__name__", "")
        parts: dict[str, Any] = {"(name)": function.__qualname__, "(function)": getattr(function, "__wrapped__", None)}
        if not self._follow_if_users_own(module_name):
            return parts
        if function.__name__ in CONSTRUCTORS:
            self._changing_names |= _attributes_unique_to_a_run(function)
        else:
            self._changing_names |= _names_changed_by(function)
        parts["(code)"] = _code_text(function)
        for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
            if parameter.default is not parameter.empty:
                parts[name] = parameter.default
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # A variable that has not been assigned yet has no contents.
                parts[name] = cell.cell_contents
        # A module's globals are covered by the hash of its file. A script's are not.
        if module_name == "__main__":
            for name in names_in(function.__code__) & function.__globals__.keys():
                parts[name] = function.__globals__[name]
        return parts

    def _parts_of_class(self, cls: type) -> dict[str, Any]:
        parts: dict[str, Any] = {"(name)": cls.__qualname__}
        if not self._follow_if_users_own(cls.__module__):
            return parts
        for name, member in vars(cls).items():
            if inspect.isfunction(member) or not name.startswith("__"):
                parts[name] = member
        return parts | {"(bases)": cls.__bases__}

    def _follow_if_users_own(self, module_name: str) -> bool:
        """Return whether a module is the user's own or their script, and add an own module's file to `files`."""
        file = own_file(module_name)
        if file and file.suffix == ".py":
            self._files.add(file)
        return file is not None or module_name == "__main__"


def _arguments_by_name(function: "partial[Any]") -> dict[str, Any]:
    try:
        return dict(inspect.signature(function.func).bind_partial(*function.args, **function.keywords).arguments)
    except (TypeError, ValueError):
        return {"(arguments)": function.args} | function.keywords


def _syntax_of(function: FunctionType) -> ast.AST | None:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(function.__code__)))
    except (OSError, TypeError, SyntaxError):
        return None


def _code_text(function: FunctionType) -> str:
    """Return a function's code without comments, or its bytecode where it has no source of its own."""
    # The source of a lambda is its whole line, which may hold the study's settings.
    tree = None if function.__name__ == "<lambda>" else _syntax_of(function)
    return ast.unparse(tree) if tree else _bytecode_text(function.__code__)


def _bytecode_text(code: CodeType) -> str:
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constants.append(_bytecode_text(constant))
        elif isinstance(constant, frozenset):
            constants.append(repr(sorted(map(repr, constant))))
        else:
            constants.append(repr(constant))
    return repr([code.co_code, code.co_names, constants])


def names_in(code: CodeType) -> set[str]:
    """Return the globals and attributes that the code names, also in the functions that it defines."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= names_in(constant)
    return names


def _attributes_unique_to_a_run(constructor: FunctionType) -> set[str]:
    """Return the attributes that differ in every process, as in `self.folder = tempfile.mkdtemp()`."""
    tree = _syntax_of(constructor)
    names: set[str] = set()
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Assign):
            calls = [call for call in ast.walk(node.value) if isinstance(call, ast.Call)]
            if any(ast.unparse(call.func).rpartition(".")[2] in UNIQUE_TO_A_RUN for call in calls):
                names.update(_changed_names(node))
    return names


def _names_changed_by(function: FunctionType) -> set[str]:
    """Return the variables and attributes that a function changes, as in `self.calls += 1` or `seen.append(x)`."""
    tree = _syntax_of(function)
    if tree is None:
        # Without its source, anything that it names may be what it appends to.
        names = names_in(function.__code__)
        if names.isdisjoint(CHANGING_METHODS):
            return set()
        return names | set(function.__code__.co_freevars)
    return set(_changed_names(tree))


def _changed_names(tree: ast.AST) -> Iterator[str]:
    """Yield the names of what outlives a call and is changed by this code. Plain local variables do not count."""
    for node in ast.walk(tree):
        changed: ast.AST | None = None
        if isinstance(node, ast.Global | ast.Nonlocal):
            yield from node.names
        elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            changed = node
        elif isinstance(node, ast.Attribute) and node.attr in CHANGING_METHODS:
            changed = node.value
        # `cache[a][b] = x` changes `cache`.
        while isinstance(changed, ast.Subscript):
            changed = changed.value
        if isinstance(changed, ast.Attribute):
            yield changed.attr
        elif isinstance(changed, ast.Name):
            yield changed.id
