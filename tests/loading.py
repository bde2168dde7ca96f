"""Results for tests of calls, which need the stored rows and no fit, and so no validation."""

from alphalaw.analysis import sent
from alphalaw.analysis.refresh import refreshed
from alphalaw.analysis.study_data import StudyData


def load(workspace):
    """Fill the records and the table `sent`."""
    with refreshed(workspace, rebuild=True) as draft:
        for study in draft.stale:
            sent.ANALYSIS.run(StudyData(draft.connection, study))
