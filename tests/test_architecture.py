"""What docs/architecture.md promises of the source, beyond what import-linter holds."""

import ast
import re
from collections import Counter
from pathlib import Path

import alphalaw

PACKAGE = Path(alphalaw.__file__).parent


def defined_types(path):
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign) and re.fullmatch(r"[A-Z][a-z]\w*", name := ast.unparse(node.targets[0])):
            yield name


def test_each_type_is_defined_once():
    counts = Counter(name for path in PACKAGE.rglob("*.py") for name in defined_types(path))
    assert counts["Measure"] == counts["Json"] == 1
    assert [name for name, count in counts.items() if count > 1] == []


def files_with_sql(pattern):
    """The modules with a string that matches."""
    return {
        path.relative_to(PACKAGE)
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and re.search(pattern, node.value)
    }


def test_joins_groups_and_subqueries_are_sql_files():
    assert files_with_sql(r"\(select |group by |(?s:^select .*\s(join|union|except) )") == set()


def test_only_the_store_selects_in_a_string():
    assert {path.parts[0] for path in files_with_sql(r"^select\s")} == {"store"}
