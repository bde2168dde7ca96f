"""The examples in the docstrings of the public estimators give the output that they show."""

import doctest
from importlib import import_module

import pytest

import alphalaw

PUBLIC_NAMES = [name for name in alphalaw.__all__ if name in vars(alphalaw)]
STATS_NAMES = [name for name in PUBLIC_NAMES if getattr(alphalaw, name).__module__.startswith("alphalaw.stats.")]


@pytest.mark.parametrize("name", STATS_NAMES)
def test_a_public_name_has_an_example_that_works(name):
    public_object = getattr(alphalaw, name)
    module = import_module(public_object.__module__)
    examples = doctest.DocTestParser().get_doctest(public_object.__doc__, dict(vars(module)), name, None, None)

    result = doctest.DocTestRunner().run(examples)

    assert result.attempted > 0
    assert result.failed == 0
