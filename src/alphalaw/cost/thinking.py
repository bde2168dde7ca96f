"""Whether a model will think before it answers, and for how long, before any of its replies has been measured."""

import json
import re

from alphalaw.models.route import Route
from alphalaw.models.transport.litellm_client import load_litellm

GUESSED_THINKING_TOKENS = {"none": 0, "minimal": 0, "unknown": 0, "low": 500, "medium": 1500}
GUESSED_LONG_THINKING_TOKENS = 4000
OFF_BY_DEFAULT = re.compile(r"gemini-2\.5-flash-lite|deepseek-v3", re.IGNORECASE)
"""Models that think only when asked, though litellm's table does not say so."""
ABOUT_THINKING = re.compile(r"reason|think|effort", re.IGNORECASE)


def guess_thinking_tokens(route: Route) -> int:
    return GUESSED_THINKING_TOKENS.get(_effort(route), GUESSED_LONG_THINKING_TOKENS)


def may_think(route: Route) -> bool:
    return _effort(route) != "none"


def _effort(route: Route) -> str:
    """Return the reasoning effort that the model is asked for or has by default, or "unknown"."""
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
    if ABOUT_THINKING.search(json.dumps(parameters)):
        # A provider's own switch, as under extra_body, may turn thinking on or off.
        return "unknown"
    return _default_effort(route)


def _default_effort(route: Route) -> str:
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
