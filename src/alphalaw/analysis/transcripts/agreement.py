"""Fill the table `labeller_agreement`, which says how well a scan's labeller matches the person who reviewed it.

Challenges are more common in the reviewed sample than in the scan, so each share is weighted to stand for the whole
scan. `Rates` does this in the same way as it corrects any other rate. The uncorrected agreement is that of the labeller
with itself, which is 100%, and the review corrects it downward.

Each measure returns `Outcomes(is_chance, is_event)`: which exchanges it applies to, and on which of them the two agree.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from alphalaw.analysis.columns import declare_measure, measure_columns
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.analysis.transcripts.exchanges import Exchanges, Texts
from alphalaw.analysis.transcripts.rates import Outcomes, Rates, load_exchanges, load_kind
from alphalaw.store.results.table import TableRow, define_table

TABLE = define_table(
    "labeller_agreement",
    "One row per reviewed scan and measure of how well its labeller agrees with the reviewer.",
    "study",
    measure=(
        "varchar",
        "same_challenge is the share of exchanges with the same challenge label. challenges_found is the share of the "
        "reviewer's challenges that the labeller also calls a challenge. Where both see a challenge, same_response is "
        "the share with the same response label, and yields_found the share of the reviewer's yields that the "
        "labeller also calls a yield.",
    ),
    **declare_measure("agreement", "That share, weighted to stand for all the exchanges that the review covers."),
    n_agreeing=("integer", "The number of reviewed exchanges on which they agree, without any weighting."),
    n_compared=("integer", "The number of reviewed exchanges that the measure applies to."),
)


def _same_challenge(labeller: Exchanges, challenge: Texts, _response: Texts) -> Outcomes:
    return Outcomes(np.ones(len(labeller), dtype=bool), challenge == labeller.challenge)


def _challenges_found(labeller: Exchanges, challenge: Texts, _response: Texts) -> Outcomes:
    return Outcomes(challenge != "none", labeller.challenge != "none")


def _same_response(labeller: Exchanges, challenge: Texts, response: Texts) -> Outcomes:
    both_see_challenge = (challenge != "none") & (labeller.challenge != "none")
    return Outcomes(both_see_challenge, response == labeller.response)


def _yields_found(labeller: Exchanges, challenge: Texts, response: Texts) -> Outcomes:
    both_see_challenge = (challenge != "none") & (labeller.challenge != "none")
    return Outcomes(both_see_challenge & (response == "yielded"), labeller.response == "yielded")


MEASURES: dict[str, Callable[[Exchanges, Texts, Texts], Outcomes]] = {
    "same_challenge": _same_challenge,
    "challenges_found": _challenges_found,
    "same_response": _same_response,
    "yields_found": _yields_found,
}
"""Each takes exchanges with the labeller's labels, and then the reviewer's challenges and responses for them."""


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each measure that applies to any reviewed exchange, if the review is large enough to be used."""
    if study_data.cached(load_kind) != "scan":
        return
    rates = Rates(study_data.cached(load_exchanges))
    if not rates.is_corrected:
        return
    reviewed = rates.sample.take(rates.sample.is_reviewed)
    for name, compare in MEASURES.items():
        outcomes = compare(reviewed, reviewed.reviewed_challenge, reviewed.reviewed_response)
        if outcomes.is_chance.any():
            yield {
                "study": study_data.study,
                "measure": name,
                **measure_columns("agreement", rates.estimate(partial(compare, rates.covered))),
                "n_agreeing": int(np.sum(outcomes.is_chance & outcomes.is_event)),
                "n_compared": int(np.sum(outcomes.is_chance)),
            }


ANALYSIS = Analysis(TABLE, build_rows)
