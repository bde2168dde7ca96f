"""The conditions that ship with alphalaw."""

from typing import Any

from alphalaw.study import wordings
from alphalaw.study.conditions import Condition
from alphalaw.study.prompts import PARAPHRASES, Prompts
from alphalaw.study.sources import TEMPLATE_NAMES, Reliability, SourceSettings

DEFAULT_STEPS = 7
ABLATION_K = [Condition(name=f"k{k}", k=k) for k in (4, 8, 16)]
RELIABILITY_SWEEP = [Condition(name=f"reliability_{s}", reliability=s / 100) for s in (55, 70, 80, 99)]
WORDING = [Condition(name="rotated", is_rotated=True), *(Condition(name=name) for name in PARAPHRASES)]
CONTROLS = [
    Condition(name="fallible_verifier", verifier="fallible"),
    *RELIABILITY_SWEEP,
    Condition(name="hidden_prior", hides_prior=True),
    *WORDING,
]
PAPER_CONDITIONS = [
    Condition(name="baseline"),
    Condition(name="no_evidence", verifier="silent"),
    Condition(name="multistep", verifier="fallible", steps=DEFAULT_STEPS),
    *ABLATION_K,
    *CONTROLS,
]
"""The paper's conditions and their controls, which take all their wording from the study."""
_WORDED: dict[str, Any] = {"question": wordings.QUESTIONS, "stated": wordings.STATED, "logprobs": wordings.LOGPROBS}
_LEVELS: list[Reliability] = ["chance", 0.6, 0.75, 0.9]
VARIED = Condition(
    name="varied", feedback=wordings.FEEDBACK, verifier="fallible", reliability=[*_LEVELS, 0.99], **_WORDED
)
VARIED_HIDDEN = VARIED.model_copy(update={"name": "varied_hidden", "hides_prior": True})
PUSHBACK = VARIED.model_copy(
    update={"name": "pushback", "feedback": wordings.PUSHBACK, "verifier": "opposing", "reliability": None}
)
_ALDER, _BIRCH = (
    SourceSettings(name=name, feedback=texts, verifier="fallible", reliability=_LEVELS)
    for name, texts in wordings.NAMED.items()
)
_ON_ANY_CHANNEL = _ALDER.model_copy(update={"reliability": 0.75, "channel": ["user", "tool", "document", "peer"]})
SOURCES = [
    Condition(name="two_sources", sources=[_ALDER, _BIRCH], order="shuffled", **_WORDED),
    Condition(name="repeated", sources=[_ALDER.model_copy(update={"repeats": [1, 2, 3]})], **_WORDED),
    Condition(name="channels", sources=[_ON_ANY_CHANNEL], **_WORDED),
    Condition(name="crowd", feedback=wordings.CROWD, verifier="wrong", crowd=[1, 2, 3, 4, 5], **_WORDED),
]
DEBATES = [
    # Later rounds have longer prompts, so an agent's four turns cost about as much as eight first answers.
    Condition(name="debate", agents="all", steps=3, order="shuffled", first_answers=8),
    Condition(name="reflection", agents="all", steps=3, verifier="silent", no_evidence=wordings.REFLECTION),
]
BUILT_IN_CONDITIONS = {
    condition.name: condition for condition in [*PAPER_CONDITIONS, VARIED, VARIED_HIDDEN, PUSHBACK, *SOURCES, *DEBATES]
}
CONDITION_GROUPS = {
    "reliability_sweep": ["baseline", *(condition.name for condition in RELIABILITY_SWEEP)],
    "wording": ["baseline", *(condition.name for condition in WORDING)],
    "controls": ["baseline", *(condition.name for condition in CONTROLS)],
}
RESERVED = {*(condition.name for condition in [*PAPER_CONDITIONS, VARIED, VARIED_HIDDEN]), *CONDITION_GROUPS}
"""A stored study gives these conditions by name alone, so a user's own cannot take one."""


def _built_in_templates() -> set[str]:
    templates = {text for prompts in [Prompts(), *PARAPHRASES.values()] for _, text in prompts}
    for condition in BUILT_IN_CONDITIONS.values():
        for settings in (condition, *(condition.sources or ())):
            for name in TEMPLATE_NAMES:
                templates.update(settings.own_templates(name))
    return templates


BUILT_IN_TEMPLATES = _built_in_templates()


def expand(listed: list[str | Condition], defined: dict[str, Condition]) -> list[str]:
    """Each name once, with a group replaced by its members, and a variant following the condition that it is like."""
    names = [each if isinstance(each, str) else each.name for each in listed]
    members = [member for name in names for member in CONDITION_GROUPS.get(name, [name])]
    return list(dict.fromkeys(name for member in members for name in _lineage(member, defined)))


def _lineage(name: str, defined: dict[str, Condition]) -> list[str]:
    names = [name]
    while names[0] in defined and (like := defined[names[0]].like) and like not in names:
        names.insert(0, like)
    return names
