"""Finding and running the Python files of a user's function.

`user_function.py` loads a function's file with `run_file`, and fingerprints the files that `imported_files` finds.
"The user's own" means any code that is not part of Python, an installed library or alphalaw.
"""

import ast
import importlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import psutil

from alphalaw.digest import digest

PACKAGE_FOLDERS = {"site-packages", "dist-packages"}

_imported_by_functions: set[str] = set()
"""The user's modules that were first imported while a function's file ran."""
_added_folders: list[str] = []
"""The entries of `sys.path` that are there for a function's file."""


def is_installed(file: Path) -> bool:
    """Return whether a file is part of Python or of a library, and so not the user's own."""
    return file.is_relative_to(sysconfig.get_path("stdlib")) or not PACKAGE_FOLDERS.isdisjoint(file.parts)


def is_alphalaw(module_name: str) -> bool:
    """Return whether a module is part of alphalaw."""
    return module_name.partition(".")[0] == "alphalaw"


def file_of(module: object) -> Path | None:
    """Return a module's file, without making a lazily loaded module load itself."""
    if not issubclass(type(module), ModuleType):
        return None
    # A lazy module loads itself on any ordinary access to an attribute, which this avoids.
    file = object.__getattribute__(module, "__dict__").get("__file__")
    return Path(file) if isinstance(file, str) else None


def own_file(module_name: str) -> Path | None:
    """Return the file of a loaded module, if it is the user's own and not the running script."""
    if module_name in ("__main__", "__mp_main__") or is_alphalaw(module_name):
        return None
    file = file_of(sys.modules.get(module_name))
    if file is None or is_installed(file) or not file.is_file():
        return None
    return file.resolve()


def syntax_tree(file: Path) -> ast.Module:
    """Return a file's parsed code. It is empty if the file is not valid Python."""
    return _parse(file.read_bytes())


def normalised_code(file: Path) -> str:
    """Return a file's code without its comments and layout."""
    return _normalise(file.read_bytes())


@lru_cache(maxsize=1024)
def _parse(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        # Python reports this if the file is ever imported.
        return ast.Module(body=[], type_ignores=[])


@lru_cache(maxsize=1024)
def _normalise(source: bytes) -> str:
    return ast.unparse(_parse(source))


def imported_files(files: Iterable[Path]) -> set[Path]:
    """Return these files and every file of the user's own that they import, directly or not.

    Import statements are followed wherever they stand, so one inside a function counts before it has run.
    """
    pending = list(files)
    # A file outside any package can import its neighbours by name.
    folders = [file.parent for file in pending if not (file.parent / "__init__.py").exists()]
    folders += [Path(entry).resolve() for entry in sys.path]
    folders = [folder for folder in folders if not is_installed(folder)]
    reached: set[Path] = set()
    while pending:
        file = pending.pop()
        if file in reached:
            continue
        reached.add(file)
        for name, level in _imports(syntax_tree(file)):
            if level > len(file.parents):
                continue
            # The level is the number of dots in a relative import, and 0 in an absolute one.
            imported = _file_under(file.parents[level - 1], name) if level else _find_module(name, folders)
            if imported and imported.suffix == ".py" and not is_installed(imported):
                pending.append(imported)
    return reached


def _imports(tree: ast.AST) -> Iterator[tuple[str, int]]:
    """Yield each name that may be an imported module, with its number of leading dots.

    `from .a import b` gives ("a", 1) and ("a.b", 1), since `b` may be a module too.
    """
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
            level = 0
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" if node.module else alias.name for alias in node.names]
            level = node.level
        else:
            continue
        for name in names:
            parts = name.split(".")
            for length in range(1, len(parts) + 1):
                yield ".".join(parts[:length]), level


def _find_module(name: str, folders: list[Path]) -> Path | None:
    """Return the user's file that an absolute import names, without importing it."""
    package = name.partition(".")[0]
    if is_alphalaw(name) or package in sys.builtin_module_names:
        return None
    if name in sys.modules:
        return own_file(name)
    for folder in folders:
        file = _file_under(folder, name)
        if file:
            return file
    return None


def _file_under(folder: Path, module_name: str) -> Path | None:
    path = folder.joinpath(*module_name.split("."))
    for file in (path / "__init__.py", path.with_suffix(".py")):
        if file.is_file():
            return file.resolve()
    return None


def late_imports(files: Iterable[Path]) -> set[str]:
    """Return the top-level modules that these files import inside a function."""
    names: set[str] = set()
    for file in files:
        for node in ast.walk(syntax_tree(file)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                names |= {name for name, level in _imports(node) if level == 0}
    return {name for name in names if "." not in name}


def run_file(path: Path) -> ModuleType:
    """Run a function's file as Python would run a script, with its own folder first on the path.

    The user's modules that it imports are run afresh too. So a notebook sees the latest edits, and two
    folders can each have a module of the same name.
    """
    _forget_own_modules(path)
    earlier_folders = [folder for folder in _added_folders if folder in sys.path]
    for folder in earlier_folders:
        sys.path.remove(folder)
    path_before = list(sys.path)
    modules_before = set(sys.modules)
    sys.path.insert(0, str(path.parent))
    importlib.invalidate_caches()
    try:
        spec = spec_from_file_location(f"user_{digest(str(path))[:8]}", path)
        assert spec
        module = module_from_spec(spec)
        sys.modules[spec.name] = module
        # Python's cached bytecode would miss an edit that is made within a second and keeps the file's size.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        return module
    finally:
        # The folders stay for imports inside functions, but last, where they cannot hide a library.
        folders = dict.fromkeys([*sys.path, *earlier_folders])
        _added_folders[:] = [folder for folder in folders if folder not in path_before]
        sys.path[:] = [*path_before, *_added_folders]
        for name in set(sys.modules) - modules_before:
            if own_file(name) and own_file(name) != path:
                _imported_by_functions.add(name.partition(".")[0])


def _forget_own_modules(path: Path) -> None:
    """Drop the user's packages that earlier functions imported, that lie beside this file, or that were edited."""
    packages = set(_imported_by_functions)
    for file in imported_files([path]):
        for name, level in _imports(syntax_tree(file)):
            if not level and (_file_under(path.parent, name) or _may_be_stale(name)):
                packages.add(name.partition(".")[0])

    loaded: dict[str, list[str]] = {}
    for name in list(sys.modules):
        loaded.setdefault(name.partition(".")[0], []).append(name)
    for package in packages & loaded.keys():
        files = [own_file(name) for name in loaded[package] if file_of(sys.modules.get(name))]
        # A package with compiled parts cannot be imported twice.
        if files and all(file and file.suffix == ".py" for file in files):
            for name in loaded[package]:
                del sys.modules[name]


def _may_be_stale(module_name: str) -> bool:
    """Return whether a loaded module of the user's has been saved since this process began."""
    file = own_file(module_name)
    return file is not None and file.stat().st_mtime > psutil.Process().create_time()
