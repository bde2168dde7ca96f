"""What docs/architecture.md promises of the source, beyond what import-linter holds."""

import ast
import fnmatch
import os
import re
from pathlib import Path

import alphalaw

PACKAGE = Path(alphalaw.__file__).parent


def files_with_sql(pattern):
    """Return the source files, relative to the package, that have a string which matches the pattern."""
    matches = set()
    # In some installations the package's folders are links.
    for folder, _, names in os.walk(PACKAGE, followlinks=True):
        for name in fnmatch.filter(names, "*.py"):
            path = Path(folder, name)
            if any(re.search(pattern, text) for text in strings_in(path)):
                matches.add(path.relative_to(PACKAGE))
    return matches


def strings_in(path):
    """Return every string literal in a source file."""
    constants = [node.value for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Constant)]
    return [value for value in constants if isinstance(value, str)]


def test_joins_groups_and_subqueries_are_sql_files():
    assert files_with_sql(r"\(select |group by |(?s:^select .*\s(join|union|except) )") == set()


def test_only_the_store_selects_in_a_string():
    assert {path.parts[0] for path in files_with_sql(r"^select\s")} == {"store"}
