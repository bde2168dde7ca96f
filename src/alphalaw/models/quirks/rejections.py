"""Reading which parameter a provider's error objects to."""

import re

from alphalaw.models.faults import TOOL_TURN, Fault

NAMES = {
    "top_logprobs": r"top.logprobs|logprobs(?=.{0,60}(at most|less than|greater than|max))",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
    "response_format": r"response_format|json.schema|output_format|response.?(json_?schema|schema|mime)"
    r"|structured output|output_config\.format",
    "cache_control": r"cache.?control|cache.?point|prompt caching",
    "n": r"(?<![\w\\-])n(?![\w'’-]\w)\b|completion choices?|candidate_?count|multiple (candidates|choices|completions)",
}
"""How errors speak of each parameter that we can do without."""

CHANGED_MESSAGES = {
    "reasoning_content": "needs reasoning_content beside a tool's result, so its earlier turns get a blank one",
    TOOL_TURN: "takes no user turn directly after a tool's result, so a short assistant turn goes between them",
    "cache_control": "refused cache_control, so its prompts are not cached",
}
"""The changes that can be made to the messages, and what the user is told when a provider needs one."""

CALLED_TOOL = "called_tool"
"""Leaves out the tool's declaration. A refusal never causes that: the server might then drop the result unseen."""

REFUSING = (
    r"unsupported|unrecogni[sz]ed|unknown|unexpected|unavailable|invalid|deprecated|extra|must|should|only|cannot"
    r"|(not|n't) (\w+ )?(support|allow|permit|enable|availab|accept)\w*|at most|less than|greater than|exceed\w*"
)

ECHOED_SETTING = re.compile(r"""\w+\\?["']?\s*[:=]\s*(-?\d[\d.]*|\{|\[|true|false)""", re.IGNORECASE)


def blamed_parameters(fault: Fault) -> list[str]:
    """The parameters that a rejection objects to, as against those that it merely quotes."""
    if fault.parameter in NAMES or fault.parameter in CHANGED_MESSAGES or fault.parameter == CALLED_TOOL:
        return [str(fault.parameter)]
    text = fault.cause.partition(": ")[2]
    if len(ECHOED_SETTING.findall(text)) > 1:
        text = ECHOED_SETTING.sub("", text)
    if re.search(r"\buse\W+max_completion_tokens|max_tokens\W+(is )?(not |un)supported", text, re.IGNORECASE):
        return ["max_tokens"]
    named = [name for name, pattern in NAMES.items() if re.search(pattern, text, re.IGNORECASE)]
    # Where it names several, the objection must stand right beside the name.
    filler = r"(\W+(request|parameters?|arguments?|fields?|values?|supplied|for|is|are|does|may|can))*\W{0,4}"
    gap = filler if len(named) > 1 else ".*"
    beside = "({refusing}){gap}({name})|({name}){gap}({refusing})"
    return [
        name
        for name in named
        if re.search(beside.format(refusing=REFUSING, gap=gap, name=NAMES[name]), text, re.IGNORECASE)
    ]
