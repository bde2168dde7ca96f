"""Results for tests of calls, which need the stored rows and no fit, and so no validation."""

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.data_quality import sent
from alphalaw.analysis.refresh import refreshed_draft


def load(workspace):
    """Fill the records and the table `sent`."""
    with refreshed_draft(workspace, rebuild=True) as draft:
        for study in draft.stale:
            sent.ANALYSIS.run(StudyData(draft.connection, study))
