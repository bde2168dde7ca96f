"""The last step of a monitoring flow: ending the flow run according to what its check found."""

from typing import cast

from prefect import get_run_logger
from prefect.client.schemas.objects import State
from prefect.states import Completed

from alphalaw.analysis.comparing.finding import Finding, describe_inconclusive, distinct_warnings, overall_status
from alphalaw.errors import CheckError

INCONCLUSIVE = "Inconclusive"
"""The name of the state in which a run ends if it could not have ruled out a large change."""


def conclude(study: str, findings: list[Finding]) -> str:
    """Log the findings, and return what the flow should return: for the flow's caller, that is the study's name.

    Raises:
        CheckError: A finding has failed. Its message lists the failures, which are therefore not logged here.
    """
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
        # This is no failure, so that an alert on Failed still means that the model is worse.
        state: State[str] = Completed(name=INCONCLUSIVE, message=describe_inconclusive(study, findings), data=study)
        # Prefect takes a returned state as the run's own, and hands its `data` to the caller.
        return cast(str, state)
    return study
