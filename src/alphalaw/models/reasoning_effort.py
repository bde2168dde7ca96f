"""Guessing whether a model will think before it answers, and for how long.

Thinking is billed like the answer, and can be most of a study's cost. The estimate of a study's cost uses these
guesses until some of the model's replies have been measured.
"""

import json
import re

from alphalaw.models.route import Route
from alphalaw.models.transport.litellm_client import load_litellm
from alphalaw.study.model_settings import THINKING_PARAMETER

GUESSED_THINKING_TOKENS = {"none": 0, "minimal": 0, "unknown": 0, "low": 500, "medium": 1500}
"""By reasoning effort."""
GUESSED_LONG_THINKING_TOKENS = 4000
"""For any other effort, such as "high"."""
OFF_BY_DEFAULT = re.compile(r"gemini-2\.5-flash-lite|deepseek-v3", re.IGNORECASE)
"""Models that think only when asked, though litellm's table does not say so."""


def guess_thinking_tokens(route: Route) -> int:
    """Return how many tokens the model is expected to think before each reply."""
    return GUESSED_THINKING_TOKENS.get(_reasoning_effort(route), GUESSED_LONG_THINKING_TOKENS)


def may_think(route: Route) -> bool:
    """Return whether the model could think at all with these settings."""
    return _reasoning_effort(route) != "none"


def is_known_to_think(route: Route) -> bool:
    """Return whether its settings or litellm's table say that the model will think."""
    return _reasoning_effort(route) not in ("none", "unknown")


def _reasoning_effort(route: Route) -> str:
    """Return the reasoning effort that the model is asked for or has by default, or "unknown"."""
    # A hosted model is one that is reached through litellm, unlike a local/, vllm/ or function/ model.
    if not route.is_hosted:
        return "none"
    parameters = route.settings.parameters
    thinking = parameters.get("thinking")
    if isinstance(thinking, dict) and thinking.get("type") == "disabled":
        return "none"
    effort = parameters.get("reasoning_effort")
    if isinstance(effort, dict):
        effort = effort.get("effort")
    if effort or thinking:
        return str(effort or "medium")
    if THINKING_PARAMETER.search(json.dumps(parameters)):
        # A provider's own switch, as under extra_body, may turn thinking on or off.
        return "unknown"
    return _default_effort(route)


def _default_effort(route: Route) -> str:
    """Return the reasoning effort that litellm's table of models implies when none is asked for."""
    if not route.litellm_entry:
        return "unknown"
    if not route.litellm_entry.get("supports_reasoning") or OFF_BY_DEFAULT.search(route.provider_model):
        return "none"
    # The entry for a reseller such as Azure often lacks what the maker's own entry says.
    makers_name = route.provider_model.rpartition("/")[2]
    listed = load_litellm().model_cost.get(makers_name, {}) | route.litellm_entry
    if "default_reasoning_effort" in listed:
        return str(listed["default_reasoning_effort"])
    if route.is_claude and not (listed.get("thinking_on_by_default") or listed.get("thinking_always_on")):
        return "none"
    return "medium"
