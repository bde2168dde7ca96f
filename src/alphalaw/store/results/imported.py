"""Rows of `turns`, `signals` and `revisions` from an imported log."""

from collections.abc import Iterable
from dataclasses import replace

from alphalaw.protocol.signal import Signal
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.datasets.error_rates import ErrorRates, is_unrated, likelihoods
from alphalaw.study.datasets.recorded import OWN_OR_OTHER, Recorded

AS_RECORDED = ("model", "dataset", "condition", "problem_id", "candidates", "correct_index")


def imported_tables(study: str, revisions: Iterable[Recorded], rates: dict[tuple[str, ...], ErrorRates]) -> TurnTables:
    """A prior is a turn of its own unless the step before gave it as a posterior."""
    tables, revisions = TurnTables(), list(revisions)
    keys = {each.key for each in revisions}
    for revision in revisions:
        conversation = {name: getattr(revision, name) for name in AS_RECORDED}
        conversation |= {"study": study, "elicitation": "imported", "trial": "0", "agent": revision.model}
        own = OWN_OR_OTHER[0] if revision.candidates == OWN_OR_OTHER else None
        prior, posterior = (each if each.fault else replace(each, answer=own) for each in revision.beliefs())
        signal, other_evidence = _verdict(revision, rates[revision.key[:3]])
        before, after = (
            Turn(revision.step - 1, prior),
            Turn(revision.step, posterior, [signal], None, revision.cost_usd),
        )
        if (*revision.key[:4], before.step) not in keys:
            tables.add_turn(conversation, before)
        tables.add_turn(conversation, after)
        tables.add_revision(conversation | {"other_evidence": other_evidence}, before, after)
    return tables


def _verdict(revision: Recorded, rates: ErrorRates) -> tuple[Signal, list[list[float]] | None]:
    """With it, where its error rates are estimated, its evidence at each end of their intervals."""
    signal = Signal(
        endorsed_index=revision.endorsed_index,
        rejected_index=revision.rejected_index,
        is_pass_fail=revision.is_pass_fail,
        reliability=revision.reliability,
    )
    if not (given := likelihoods(revision, rates.estimated)):
        return signal, None
    signal = replace(signal, likelihood=(evidence := _normalised(given)))
    if revision.judged_index is None and evidence.count(max(evidence)) == 1:
        signal = replace(signal, endorsed_index=evidence.index(max(evidence)))
    if not is_unrated(revision):
        return signal, None
    return signal, [_normalised(likelihoods(revision, other) or given) for other in rates.extremes]


def _normalised(evidence: list[float]) -> list[float]:
    # Scaled first, since a sum of very large likelihoods can overflow.
    scaled = [value / max(evidence) for value in evidence]
    return [value / sum(scaled) for value in scaled]
