"""What docs/architecture.md promises of the source, beyond what import-linter holds."""

import ast
import re
from pathlib import Path

import alphalaw

PACKAGE = Path(alphalaw.__file__).parent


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
