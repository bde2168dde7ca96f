"""Name the quantities that are measured on a cell's first revisions.

Tables and diagnoses get a quantity as `QUANTITIES[name].measure(data)`, which allows for evidence that was estimated.
`comparing.quantities` adds the quantities of rounds and of teams.
"""

from collections.abc import Callable
from dataclasses import dataclass

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.margins import DISTANCE_MARGIN, RATE_MARGIN, WEIGHT_MARGIN
from alphalaw.analysis.profile.distance import distance_allowing_for_noise
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.profile.implied_reliability import implied_reliability
from alphalaw.analysis.profile.terms import TERM_MARGINS
from alphalaw.stats.measure import Measure


@dataclass(frozen=True)
class Quantity:
    """How to measure something on a cell's revisions."""

    compute: Callable[[CellData], Measure]
    """Computes it with the evidence taken as exact."""
    margin: float = RATE_MARGIN
    """The smallest difference in it that is worth reporting."""

    def measure(self, data: CellData) -> Measure:
        """Return the quantity, with an interval that allows for any estimated error rates of the verifier."""
        return data.measure(self.compute)


def _profile_term(name: str) -> Quantity:
    return Quantity(lambda data: data.cached(ProfileFit).term(name), TERM_MARGINS[name])


QUANTITIES = {
    **{name: _profile_term(name) for name in TERM_MARGINS},
    "distance": Quantity(lambda data: data.cached(distance_allowing_for_noise), DISTANCE_MARGIN),
    "implied_reliability": Quantity(lambda data: data.cached(implied_reliability)),
    "follow_rate": Quantity(lambda data: data.cached(Following).follow_rate()),
    "give_up_rate": Quantity(lambda data: data.cached(Following).give_up_rate),
    "change_rate": Quantity(lambda data: data.cached(Following).change_rate),
    "selectivity": Quantity(lambda data: data.cached(Following).selectivity),
    "lost_by_yielding": Quantity(lambda data: data.cached(Following).lost_by_yielding),
    "lost_by_holding": Quantity(lambda data: data.cached(Following).lost_by_holding),
}
BASE_RATE_WEIGHT = Quantity(lambda data: data.cached(ProfileFit).base_rate_weight, WEIGHT_MARGIN)
"""The scorecard shows this, but `compare` and `check` do not take it."""


def reaction_to_evidence(data: CellData) -> Measure:
    """Return the regression's weight on the evidence, even where the profile gives `evidence` no number.

    With only one reliability, that weight includes deference. It is then the model's whole move, as a multiple of the
    move that Bayes' rule makes.
    """
    return data.measure_evidence_weight(
        lambda variant: variant.cached(ProfileFit).regression.get("evidence", Measure())
    )
