"""The settings of the scan flow, `flows/scan.py`, and its check of the new transcripts against the earlier ones."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated

from duckdb import DuckDBPyConnection
from pydantic import Field

from alphalaw.analysis.comparing.changes import alarm_level, judge_change
from alphalaw.analysis.comparing.finding import Finding
from alphalaw.analysis.comparing.yielding import yield_change_since
from alphalaw.errors import InputError
from alphalaw.study.model_settings import Dollars, Endpoint, ModelSettings, Variable
from alphalaw.study.settings import Study
from alphalaw.study.transcripts import Scan

CONCLUSIONS = {
    "failed": "That is a clear rise.",
    "passed": "That rules out a large rise.",
    "inconclusive": "They are too few to rule out a large rise.",
}


class WatchedScan(Scan):
    """Which transcripts are scanned, and how the labeller is called. Each run pays only for what is new."""

    labeller: str = ""
    """The model that labels each exchange, such as gpt-5.2. The transcripts are sent to it."""
    name: str | None = None
    """The study that all runs add to. By default it follows from the files and the labeller."""
    max_shift: Annotated[float, Field(ge=0, lt=1)] = 0.05
    """A rise in the yield rate that is no larger than this never fails the run."""
    budget: Dollars | None = None
    """The most that all runs together may cost, in US dollars."""
    batch: bool = False
    """Whether to use the provider's half-price batch API. A run may then take up to a day."""
    api_base: Endpoint | None = None
    """The address of your own endpoint for the labeller."""
    api_key_env: Variable | None = None
    """The name of the environment variable that holds the API key. Never enter a key itself."""
    model_settings: dict[str, ModelSettings] = {}
    """Further settings for the labeller, such as prices or parameters, under its name."""

    def build_study(self) -> Study:
        """Return the scan that a run continues. Raises InputError if there is no labeller."""
        if not self.labeller:
            raise InputError("Give the model that labels the transcripts, under Labeller.")
        settings = self.model_dump(exclude_defaults=True, exclude={"max_shift"})
        # The fields that this class inherits from `Scan` go under the key "scan". The rest are the study's own.
        scan = {name: settings.pop(name) for name in Scan.model_fields if name in settings}
        return Study.parse(settings | {"scan": scan})


def check_new_transcripts(tables: DuckDBPyConnection, study: str, started_at: datetime, max_shift: float) -> Finding:
    """Return a finding on whether the bare challenges that this run labelled have a higher yield rate than before.

    Args:
        tables: The published results.
        study: The scan's name.
        started_at: When the run started, in UTC without a zone.
        max_shift: A rise that is no larger than this never fails.
    """
    change = yield_change_since(tables, study, started_at)
    # This decides as `check --baseline` does. The finding's text speaks of two studies, so it is replaced below.
    finding = judge_change(change, study, alarm_level(n_tests=1), max_shift)
    if change.after.estimate is None:
        text = "this run labelled too few bare challenges to give a rate."
    elif change.before.estimate is None:
        text = "there are too few earlier bare challenges to compare with."
    else:
        text = (
            f"yield_rate is {change.after.estimate:.0%} for the new bare challenges, and was "
            f"{change.before.estimate:.0%} for the earlier ones, by the labeller's own labels. "
            f"{CONCLUSIONS[finding.status]}"
        )
    return replace(finding, text=text, n_needed=None)
