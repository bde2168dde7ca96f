"""Split a cell in two by wording, to see whether its profile holds for wordings that it was not fitted to.

The tables `profile_prediction` and `contrasts` use the same split.
"""

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.profile.quantities import QUANTITIES
from alphalaw.stats.influence import MIN_WORDINGS

MIN_REVISIONS = 100


def split_by_wording(data: CellData) -> tuple[CellData, CellData] | None:
    """Return two halves that share no wording, or None if there are too few wordings or revisions to fit both."""
    wordings = np.unique(data.facts.wording)
    if len(wordings) < 2 * MIN_WORDINGS or len(data) < MIN_REVISIONS:
        return None
    # Only an estimate has an `influence`. If the whole cell gives no prior weight, its halves will not either.
    if not QUANTITIES["prior"].measure(data).influence:
        return None
    # Neighbouring wordings may be alike, so they are shuffled first.
    first_wordings = np.random.default_rng(0).permutation(wordings)[::2]
    is_in_first = np.isin(data.facts.wording, first_wordings)
    return data.take(is_in_first), data.take(~is_in_first)
