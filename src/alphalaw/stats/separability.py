"""Decides which terms of a regression the data can tell apart. Both `regress` and `regress_choices` ask this first.

For example, if the feedback always states the same reliability, the columns for evidence weight and for deference are
proportional. Neither then gets a coefficient, but the other terms still do.
"""

from dataclasses import dataclass

import numpy as np

from alphalaw.stats.law import Floats

MIN_UNEXPLAINED_SHARE = 1e-3
"""A term repeats the earlier ones if they explain all but this share of its sum of squares."""
MIN_EFFECTIVE_REVISIONS = 4
"""A term also repeats them if it departs from them in fewer revisions than this, too few to show its error."""
MIN_INVOLVEMENT = 0.05
"""When a term repeats earlier ones, an earlier one counts as confounded only if its coefficient is above this."""
SMALLEST_DIVISOR = 1e-300
"""Makes 0 / 0 come out as 0."""


@dataclass(frozen=True)
class Separation:
    """Which terms can be fitted, by their indices."""

    independent: list[int]
    """The terms that add something to those before them. These go into the fit."""
    confounded: set[int]
    """The terms whose own effect cannot be known: those that were left out, and the earlier ones that they repeat."""


@dataclass(frozen=True)
class TermResidual:
    """What is left of one term after regressing it on some others."""

    coefficients: Floats
    """Its coefficient on each of the others."""
    sum_of_squares: float
    """The size of what is left."""
    effective_revisions: float
    """Over how many revisions the residual is spread, as Kish's effective sample size."""


def separate_terms(terms: Floats, indices: list[int]) -> Separation:
    """Go through the chosen terms of an (n, K, p) array in order, and keep each that adds something new."""
    unit_terms = terms / np.maximum(np.sqrt((terms**2).sum(axis=(0, 1))), SMALLEST_DIVISOR)
    independent: list[int] = []
    confounded = set()
    for index in indices:
        residual = term_residual(unit_terms, index, independent)
        if residual.sum_of_squares > MIN_UNEXPLAINED_SHARE and residual.effective_revisions >= MIN_EFFECTIVE_REVISIONS:
            independent.append(index)
            continue
        # A coefficient that is not well above the size of the residual may be chance.
        is_involved = np.abs(residual.coefficients) > max(MIN_INVOLVEMENT, 3 * np.sqrt(residual.sum_of_squares))
        confounded |= {index, *np.compress(is_involved, independent).tolist()}
    return Separation(independent, confounded)


def term_residual(terms: Floats, index: int, others: list[int]) -> TermResidual:
    """Regress one term of an (n, K, p) array on some of the others, by least squares."""
    design = terms.reshape(-1, terms.shape[2])
    coefficients = np.linalg.lstsq(design[:, others], design[:, index])[0]
    squares_by_revision = ((terms[..., index] - terms[..., others] @ coefficients) ** 2).sum(axis=1)
    total = squares_by_revision.sum()
    effective_revisions = total**2 / max(squares_by_revision @ squares_by_revision, SMALLEST_DIVISOR)
    return TermResidual(np.asarray(coefficients), float(total), float(effective_revisions))
