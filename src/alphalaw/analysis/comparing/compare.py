"""Comparing two models, studies or conditions."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain
from math import isfinite

from duckdb import DuckDBPyConnection

from alphalaw.analysis.comparing.pairing import Pairing, Selection
from alphalaw.analysis.comparing.quantities import Contrast, Measured, alpha_differences, differences
from alphalaw.errors import InputError, describe_unknown
from alphalaw.stats.combining import difference
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import TableRow

NAMEABLE = ("study", "model", "condition", "elicitation")
FALSE_DIFFERENCE_RATE = 0.05
"""Where nothing differs, the largest chance that a whole comparison calls any difference clear."""


@dataclass(frozen=True)
class Comparison:
    """Two cells. Every difference is b less a."""

    a: Cell
    b: Cell
    alpha: TableRow
    """As a row of the table `contrasts`; so are `tau` and each of `quantities`.

    Beside its 95% interval, a row has the wider one from `corrected_low` to `corrected_high`. That one allows for the
    number of differences that were tested, and decides `is_clear`.
    """
    tau: TableRow
    quantities: dict[str, TableRow]
    """The profile's terms, the distance, the rates and the gains."""
    warnings: list[str]
    n_tests: int
    """How many differences were tested, in this pair of cells and in all the others that were compared with it."""

    @property
    def differs(self) -> bool | None:
        """Whether α clearly differs; None where it cannot be compared."""
        return None if self.alpha["difference"] is None else self.alpha["is_clear"]

    @property
    def differs_in(self) -> list[str]:
        """Everything that clearly differs."""
        every = self.quantities | {"alpha": self.alpha, "tau": self.tau}
        return [name for name, row in every.items() if row["is_clear"]]

    def to_dict(self) -> TableRow:
        sides = {"a": self.a._asdict(), "b": self.b._asdict(), "differs": self.differs, "differs_in": self.differs_in}
        details = {"quantities": self.quantities, "warnings": self.warnings, "n_tests": self.n_tests}
        return sides | {"alpha": self.alpha, "tau": self.tau} | details


def parse_selection(text: str, cells: Collection[Cell]) -> Selection:
    """Read a bare name, or pairs such as `study=march,model=gpt-5.2`."""
    kinds = [kind for kind in NAMEABLE if any(getattr(cell, kind) == text for cell in cells)]
    if len(kinds) > 1:
        raise InputError(f"'{text}' names both a {kinds[0]} and a {kinds[1]}; write {kinds[0]}={text}")
    if kinds:
        return {kinds[0]: text}
    pairs = [part.partition("=") for part in text.split(",")]
    if all(kind in Cell._fields and equals for kind, equals, _ in pairs):
        return {kind: value for kind, _, value in pairs}
    names = sorted({getattr(cell, kind) for cell in cells for kind in NAMEABLE})
    raise InputError(describe_unknown("study, model or condition", text, names))


def compare(connection: DuckDBPyConnection, first: Selection, second: Selection) -> list[Comparison]:
    """Compare each pair of cells that agree in what the selections leave open."""
    pairs = Pairing(connection).pairs(first, second)
    contrasts_by_pair = []
    for pair in pairs:
        a = pair.study_a.once(Measured.of, pair.a)
        b = pair.study_b.once(Measured.of, pair.b)
        contrasts_by_pair.append(every_contrast(a, b))
    n_tests = count_tests(chain.from_iterable(contrasts_by_pair))

    comparisons = []
    for pair, contrasts in zip(pairs, contrasts_by_pair, strict=True):
        rows = {contrast.quantity: corrected_row(contrast, n_tests) for contrast in contrasts}
        alpha = rows.pop("alpha")
        tau = rows.pop("tau")
        comparisons.append(Comparison(pair.a, pair.b, alpha, tau, rows, pair.warnings, n_tests))
    return comparisons


def every_contrast(a: Measured, b: Measured) -> list[Contrast]:
    return [*differences(a, b), *alpha_differences(a.data.stated, b.data.stated)]


def count_tests(contrasts: Iterable[Contrast]) -> int:
    """Count the contrasts that have a difference to test."""
    return sum(difference(contrast.a, contrast.b).is_known for contrast in contrasts)


def corrected_row(contrast: Contrast, n_tests: int) -> TableRow:
    """Return a contrast's row, with what is clear corrected by Bonferroni's rule.

    Every quantity of every pair of cells is one more chance to find a difference between equals.
    """
    level = 1 - FALSE_DIFFERENCE_RATE / max(n_tests, 1)
    low, high = difference(contrast.a, contrast.b).interval(level)
    return contrast.row() | {
        "corrected_low": low if isfinite(low) else None,
        "corrected_high": high if isfinite(high) else None,
        "is_clear": contrast.is_clear(level),
    }
