"""Reads from a provider's error message which parameter it objects to.

The adapter then retries the call with that parameter changed or left out. Dropping the wrong one would silently change
the measurement, so a parameter that the message only quotes is not blamed.
"""

import re

from alphalaw.models.faults import TOOL_TURN, Fault

CALLED_TOOL = "called_tool"
"""The value of `Fault.parameter` when the model called the tool instead of answering."""

PARAMETER_PATTERNS = {
    "top_logprobs": r"top.logprobs | logprobs(?=.{0,60}(at\ most|less\ than|greater\ than|max))",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
    "response_format": r"""
        response_format | json.schema | output_format | output_config\.format | structured\ output
        | response.?(json_?schema|schema|mime)          # Gemini: "a response mime type ... is unsupported"
    """,
    "cache_control": r"cache.?control | cache.?point | prompt\ caching",
    "n": r"""
        (?<![\w\\-])n(?![\w'’-]\w)\b                    # The word n, but not the n of an escaped newline or of "n't"
        | completion\ choices? | candidate_?count       # Only one completion choice is allowed
        | multiple\ (candidates|choices|completions)    # Multiple candidates is not enabled
    """,
}
"""How error messages speak of each parameter that a call can do without."""
FIXABLE_PARAMETERS = {*PARAMETER_PATTERNS, "reasoning_content", TOOL_TURN, CALLED_TOOL}
"""The values of `Fault.parameter` for which the adapter knows a change."""

OBJECTION = r"""
    unsupported | unrecogni[sz]ed | unknown | unexpected | unavailable | invalid | deprecated | extra
    | must | should | only | cannot | at\ most | less\ than | greater\ than | exceed\w*
    | (not|n't)\ (\w+\ )?(support|allow|permit|enable|availab|accept)\w*    # is not currently supported
"""
FILLER_WORDS = r"(\W+(request|parameters?|arguments?|fields?|values?|supplied|for|is|are|does|may|can))*\W{0,4}"
"""What may stand between an objection and a name that are side by side, as in "Unsupported parameter: 'seed'"."""
QUOTED_SETTING = re.compile(r"""\w+\\?["']?\s*[:=]\s*(-?\d[\d.]*|\{|\[|true|false)""", re.IGNORECASE)
"""A name with its value, such as `"seed": 5` or `n=8`."""
WANTS_MAX_COMPLETION_TOKENS = re.compile(
    r"\buse\W+max_completion_tokens|max_tokens\W+(is )?(not |un)supported", re.IGNORECASE
)


def blamed_parameters(fault: Fault) -> list[str]:
    """Return the parameters that a rejection objects to, leaving out those that it only quotes."""
    if fault.parameter in FIXABLE_PARAMETERS:
        return [fault.parameter]

    # The provider's own message follows the first colon.
    _, _, message = fault.cause.partition(": ")
    # Several names with their values are an echo of our request.
    if len(QUOTED_SETTING.findall(message)) > 1:
        message = QUOTED_SETTING.sub("", message)
    if WANTS_MAX_COMPLETION_TOKENS.search(message):
        return ["max_tokens"]

    mentioned = [name for name, pattern in PARAMETER_PATTERNS.items() if _matches(pattern, message)]
    # Where the message names several parameters, the objection must stand right beside the name.
    gap = FILLER_WORDS if len(mentioned) > 1 else ".*"
    blamed = []
    for name in mentioned:
        pattern = PARAMETER_PATTERNS[name]
        if _matches(f"({OBJECTION}){gap}({pattern}) | ({pattern}){gap}({OBJECTION})", message):
            blamed.append(name)
    return blamed


def _matches(pattern: str, message: str) -> bool:
    return bool(re.search(pattern, message, re.IGNORECASE | re.VERBOSE))
