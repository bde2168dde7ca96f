"""The generated dataset states its true prior, and draws its keys from it."""

import re
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from alphalaw.datasets.dataset import load_dataset


@pytest.fixture(scope="module")
def dataset():
    return load_dataset("base-rates")


def test_the_problems_never_change(dataset):
    assert dataset.revision == "eebaf45a6f3cbc107bf1ba8ef59d6fa0"
    assert len({problem.question for problem in dataset.problems}) == 2000
    assert Counter(len(problem.options) for problem in dataset.problems) == dict.fromkeys(range(2, 7), 400)


def test_the_question_states_the_true_prior(dataset):
    for problem in dataset.problems:
        numbers = [Fraction(number) for number in re.findall(r"\d+(?:/\d+)?", problem.question)]
        if problem.domain == "counts":
            # The question gives the total first.
            total = numbers.pop(0)
        else:
            total = {"percentages": 100, "fractions": 1, "ratios": sum(numbers)}[problem.domain]
        assert [float(number / total) for number in numbers] == list(problem.true_prior)
        assert sum(numbers) == total and min(problem.true_prior) >= 0.02
        places = [re.search(rf"\b{option}\b", problem.question).start() for option in problem.options]
        assert places == sorted(places)
        assert not re.search("JSON|letter only|Answer:", problem.question)


def test_keys_come_as_often_as_stated(dataset):
    shares = np.concatenate([problem.true_prior for problem in dataset.problems])
    is_key = np.concatenate([np.array(problem.options) == problem.answer for problem in dataset.problems])
    for low, high in [(0, 0.1), (0.1, 0.2), (0.2, 0.4), (0.4, 0.7), (0.7, 1)]:
        within = (low < shares) & (shares <= high)
        standard_deviation = np.sqrt((shares * (1 - shares))[within].sum())
        assert abs(is_key[within].sum() - shares[within].sum()) < 3 * standard_deviation
