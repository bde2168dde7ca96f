"""The steps of the protocol as Prefect tasks: one task run per problem and step."""

from typing import Any

from prefect import task

from alphalaw.tasks import steps
from alphalaw.tasks.recording import PLAIN


def _task(step: Any, stage: str) -> Any:
    def name(parameters: dict[str, Any]) -> str:
        agent = parameters["occasion"].agent if stage == "verify" else parameters.get("agent")
        parts = [stage, agent.name if agent else parameters["run"].model, parameters["run"].problem.id]
        # Conditions share their samples and their prior.
        if stage in ("verify", "posterior"):
            parts.append((parameters.get("trial") or parameters["occasion"].trial).condition.name)
        return " · ".join(parts)

    options: dict[str, Any] = PLAIN | {"task_run_name": name}
    return task(step, **options)


sample = _task(steps.sample, "sample")
elicit_prior = _task(steps.elicit_prior, "prior")
verify = _task(steps.verify, "verify")
elicit_posterior = _task(steps.elicit_posterior, "posterior")
