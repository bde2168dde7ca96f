"""Compare two models, studies or conditions in every quantity. `alphalaw.compare` and its command call this.

`pairing` chooses the pairs of cells, and `differences` contrasts each pair. This module decides what is clear, allowing
for the number of differences that were tested.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

from duckdb import DuckDBPyConnection

from alphalaw.analysis.columns import finite_or_none
from alphalaw.analysis.comparing.differences import Contrast, ContrastRow, contrast_alpha_and_tau, contrast_quantities
from alphalaw.analysis.comparing.pairing import Pairing, Selection
from alphalaw.analysis.comparing.quantities import CellMeasures, load_measures
from alphalaw.errors import InputError, describe_unknown
from alphalaw.store.ledger.studies import Cell

KEYS_FOR_BARE_NAMES = ("study", "model", "condition", "elicitation")
"""The parts of a cell that a side can be named by, without writing `key=`."""
FALSE_DIFFERENCE_RATE = 0.05
"""Where nothing differs, the largest chance that a whole comparison calls any difference clear."""


class Difference(ContrastRow):
    """One quantity in two cells. Here `is_clear` is decided by the corrected interval."""

    corrected_low: float | None
    """The lower end of the wider interval that allows for the number of differences tested."""
    corrected_high: float | None
    """The upper end of that interval."""


@dataclass(frozen=True)
class Comparison:
    """The differences between two cells. Each is b minus a."""

    a: Cell
    """The first cell."""
    b: Cell
    """The second cell."""
    alpha: Difference
    """The difference in the censored α."""
    tau: Difference
    """The difference in τ."""
    quantities: dict[str, Difference]
    """The differences in the profile's terms, the distance, the rates and the gains, by name."""
    warnings: list[str]
    """What else differs between the cells, and could explain a difference."""
    n_tests: int
    """How many differences were tested, in this pair of cells and in all the others that were compared with it."""

    @property
    def differs(self) -> bool | None:
        """Whether α clearly differs, or None if it cannot be compared."""
        return None if self.alpha["difference"] is None else self.alpha["is_clear"]

    @property
    def differs_in(self) -> list[str]:
        """The names of all quantities that clearly differ."""
        differences = self.quantities | {"alpha": self.alpha, "tau": self.tau}
        return [name for name, row in differences.items() if row["is_clear"]]

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison as `--format json` prints it."""
        return {
            "a": self.a._asdict(),
            "b": self.b._asdict(),
            "differs": self.differs,
            "differs_in": self.differs_in,
            "alpha": self.alpha,
            "tau": self.tau,
            "quantities": self.quantities,
            "warnings": self.warnings,
            "n_tests": self.n_tests,
        }


def compare(connection: DuckDBPyConnection, first: Selection, second: Selection) -> list[Comparison]:
    """Compare the cells of two selections, in pairs. Two models, say, are compared on each dataset that both ran.

    Raises:
        InputError: A selection matches no cell, or both sides hold the same replies.
    """
    pairs = Pairing(connection).pairs(first, second)
    contrasts_by_pair = []
    for pair in pairs:
        a = pair.study_a.cached(load_measures, pair.a)
        b = pair.study_b.cached(load_measures, pair.b)
        contrasts_by_pair.append(all_contrasts(a, b))
    n_tests = count_tests(chain.from_iterable(contrasts_by_pair))

    comparisons = []
    for pair, contrasts in zip(pairs, contrasts_by_pair, strict=True):
        differences = {contrast.quantity: corrected_difference(contrast, n_tests) for contrast in contrasts}
        alpha = differences.pop("alpha")
        tau = differences.pop("tau")
        comparisons.append(Comparison(pair.a, pair.b, alpha, tau, differences, pair.warnings, n_tests))
    return comparisons


def parse_selection(text: str, cells: Collection[Cell]) -> Selection:
    """Read one side of a comparison: a bare name, or pairs such as `study=march,model=gpt-5.2`.

    Raises:
        InputError: A bare name matches nothing among the cells, or matches two kinds of thing.
    """
    names_by_key = {key: {getattr(cell, key) for cell in cells} for key in KEYS_FOR_BARE_NAMES}
    keys = [key for key, names in names_by_key.items() if text in names]
    if len(keys) > 1:
        raise InputError(f"'{text}' is both a {keys[0]} and a {keys[1]}. Write {keys[0]}={text} or {keys[1]}={text}.")
    if keys:
        return {keys[0]: text}

    selection = {}
    for part in text.split(","):
        key, equals_sign, value = part.partition("=")
        if not equals_sign or key not in Cell._fields:
            known_names = sorted(set(chain.from_iterable(names_by_key.values())))
            raise InputError(describe_unknown("study, model or condition", text, known_names))
        selection[key] = value
    return selection


def all_contrasts(a: CellMeasures, b: CellMeasures) -> list[Contrast]:
    """Return the contrast of every quantity, with α and τ last."""
    return [*contrast_quantities(a, b), *contrast_alpha_and_tau(a.data, b.data)]


def count_tests(contrasts: Iterable[Contrast]) -> int:
    """Count the contrasts that have a difference to test."""
    return sum(contrast.difference.is_known for contrast in contrasts)


def corrected_difference(contrast: Contrast, n_tests: int) -> Difference:
    """Return a contrast with its interval at the level 1 - `FALSE_DIFFERENCE_RATE` / `n_tests` (Bonferroni's rule).

    Every quantity of every pair of cells is one more chance to find a difference where there is none.
    """
    level = 1 - FALSE_DIFFERENCE_RATE / max(n_tests, 1)
    low, high = contrast.difference.interval(level)
    return {
        **contrast.to_row(),
        "corrected_low": finite_or_none(low),
        "corrected_high": finite_or_none(high),
        "is_clear": contrast.is_clear(level),
    }
