"""No module imports itself through other modules.

import-linter holds the order of the packages. This holds the modules within each package too, and it counts imports
inside functions and under TYPE_CHECKING.
"""

from graphlib import CycleError, TopologicalSorter

import grimp


def find_cycle(package):
    """Return the modules of one import cycle in a package, or None if it has none."""
    graph = grimp.build_graph(package, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_alphalaw_has_no_import_cycle():
    assert find_cycle("alphalaw") is None


def test_a_cycle_is_found_inside_a_function_and_under_type_checking(tmp_path, monkeypatch):
    package = tmp_path / "tangled"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "a.py").write_text("def load():\n    import tangled.b\n")
    (package / "b.py").write_text("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import tangled.a\n")
    monkeypatch.syspath_prepend(tmp_path)

    assert set(find_cycle("tangled")) == {"tangled.a", "tangled.b"}
