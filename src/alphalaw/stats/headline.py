"""`censored`, the headline α, with the rules on when to warn and when to give no number."""

from dataclasses import replace

from alphalaw.stats.coefficients import Coefficients, Tau, two_coefficients
from alphalaw.stats.fit import MIN_BOUNDED, Estimate
from alphalaw.stats.measure import Measure
from alphalaw.stats.resolution import Resolution, estimate_resolution
from alphalaw.stats.revisions import Revisions

COARSE_STEP = 0.05
MAX_COARSE_SHIFT = 0.1
MAX_READING_SHIFT = 0.05
MIN_BOUNDED_SHARE = 0.5


def censored(revisions: Revisions, resolution: Resolution | None = None, coefficients: Tau | None = None) -> Estimate:
    """α by maximum likelihood, reading each stated probability as the interval it was rounded from.

    `resolution` and `coefficients` are estimated from the revisions unless they are given.
    """
    resolution = resolution or estimate_resolution(revisions)
    both = (coefficients and coefficients.fit) or two_coefficients(revisions, "censored", resolution)
    return Estimate.of(guarded(unguarded(revisions, resolution), revisions, resolution, both))


def unguarded(
    revisions: Revisions, resolution: Resolution, *, top_as_written: bool = False, least: int = MIN_BOUNDED
) -> Measure:
    """The fit alone, for references and refits."""
    # scipy loads here, so that importing the library stays quick.
    from alphalaw.stats.likelihood import maximum_likelihood

    terms = revisions.predictors(split=False)
    return maximum_likelihood(revisions, resolution, terms, top_as_written=top_as_written, least=least)[0]


def guarded(found: Measure, revisions: Revisions, resolution: Resolution, both: Coefficients) -> Measure:
    """Withheld where no single α fits; otherwise widened, and warned of, by how much other readings move it."""
    from alphalaw.stats.likelihood import likelihood

    if (alpha := found.estimate) is None:
        return found
    ends = [*both.prior.interval(), *both.evidence.interval()]
    if not min(ends) <= alpha <= max(ends):
        return Measure(n=found.n, reason="no_single_alpha")
    warnings, shift = {"depends_on_priors": both.are_unequal()}, 0.0

    def moved(other: Measure) -> float:
        return 0.0 if other.estimate is None else abs(other.estimate - alpha)

    if resolution.grid or resolution.floor:
        shift, coarse = moved(unguarded(revisions, resolution, top_as_written=True)), resolution.coarsened(COARSE_STEP)
        model = likelihood(revisions, resolution, None, revisions.predictors(split=False))
        warnings |= {
            "top_reading": shift > MAX_READING_SHIFT,
            "coarse_reading": coarse != resolution and moved(unguarded(revisions, coarse)) > MAX_COARSE_SHIFT,
            "mostly_extreme": len(set(revisions.problem[model.bounding].tolist())) < MIN_BOUNDED_SHARE * found.n,
        }
    return replace(found.allowing(shift / 2), warnings=tuple(code for code, applies in warnings.items() if applies))
