"""A type's name means one thing in the whole package."""

import ast
import re
from collections import Counter
from pathlib import Path

import alphalaw


def defined_types(path):
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign) and re.fullmatch(r"[A-Z][a-z]\w*", name := ast.unparse(node.targets[0])):
            yield name


def test_each_is_defined_once():
    counts = Counter(name for path in Path(alphalaw.__file__).parent.rglob("*.py") for name in defined_types(path))
    assert counts["Measure"] == counts["Json"] == 1
    assert [name for name, count in counts.items() if count > 1] == []
