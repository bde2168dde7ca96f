"""Ending a monitor's flow run according to what its check found."""

from typing import cast

from prefect import get_run_logger
from prefect.states import Completed

from alphalaw.analysis.comparing.finding import Finding, describe_inconclusive, distinct_warnings, overall_status
from alphalaw.errors import CheckError

INCONCLUSIVE = "Inconclusive"
"""The name of the state in which a run ends if it could not have ruled out a large change."""


def conclude(study: str, findings: list[Finding]) -> str:
    """Log the findings, and return what the flow should return. Raises CheckError if any has failed."""
    log = get_run_logger()
    for finding in findings:
        if finding.status == "passed":
            log.info(finding.text)
        elif finding.status == "inconclusive":
            log.warning(finding.text)

    status = overall_status(findings)
    if status == "failed":
        failures = [finding.text for finding in findings if finding.status == "failed"]
        warnings = [f"warning: {warning}" for warning in distinct_warnings(findings)]
        raise CheckError("\n".join(failures + warnings))
    if status == "inconclusive":
        # A state of its own, so that an alert on Failed still means that the model is worse. A caller gets the name.
        return cast(str, Completed(name=INCONCLUSIVE, message=describe_inconclusive(study, findings), data=study))
    return study
