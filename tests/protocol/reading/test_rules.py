"""Every rule with which replies are read and graded does what its own examples say."""

import importlib
import pkgutil
import re

import pytest

from alphalaw.datasets import answer_text
from alphalaw.protocol import grading, reading
from alphalaw.protocol.reading.rules import EXAMPLES


def find_patterns():
    """Return the name of each regular expression in the two packages, apart from those that they import."""
    names = {}
    for package in (reading, grading):
        for module_info in pkgutil.iter_modules(package.__path__):
            module = importlib.import_module(f"{package.__name__}.{module_info.name}")
            for name, value in vars(module).items():
                if isinstance(value, re.Pattern) and name not in vars(answer_text):
                    names.setdefault(value, name)
    return names


PATTERNS = find_patterns()


@pytest.mark.parametrize("pattern", PATTERNS, ids=PATTERNS.values())
def test_a_rule_matches_its_examples_and_ignores_its_counterexamples(pattern):
    assert pattern in EXAMPLES, "declare it with rule(), and give it examples"
    examples = EXAMPLES[pattern]
    apply_rule = getattr(pattern, examples.method)

    assert examples.matches
    assert examples.ignores
    assert [text for text in examples.matches if not apply_rule(text)] == []
    assert [text for text in examples.ignores if apply_rule(text)] == []
