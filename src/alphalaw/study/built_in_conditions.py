"""The conditions that ship with alphalaw, which a study can give by name. docs/conditions.md describes them.

They are ordinary `Condition`s, like a user's own. Stored studies have locked these definitions, so an edit would stop
those studies from being continued.
"""

from typing import Any

from alphalaw.study import wordings
from alphalaw.study.conditions import Condition
from alphalaw.study.prompts import BUILT_IN_PROMPTS, PARAPHRASES
from alphalaw.study.sources import Reliability, SourceSettings

DEFAULT_STEPS = 7
"""The steps of `multistep`, unless the study gives its own."""

# The paper's conditions, and our controls for them.
CANDIDATE_COUNTS = [Condition(name=f"k{k}", k=k) for k in (4, 8, 16)]
RELIABILITY_SWEEP = [
    Condition(name=f"reliability_{percent}", reliability=percent / 100) for percent in (55, 70, 80, 99)
]
WORDING_CONTROLS = [Condition(name="rotated", is_rotated=True), *(Condition(name=name) for name in PARAPHRASES)]
CONTROLS = [
    Condition(name="fallible_verifier", verifier="fallible"),
    *RELIABILITY_SWEEP,
    Condition(name="hidden_prior", hides_prior=True),
    *WORDING_CONTROLS,
]
PAPER_CONDITIONS = [
    Condition(name="baseline"),
    Condition(name="no_evidence", verifier="silent"),
    Condition(name="multistep", verifier="fallible", steps=DEFAULT_STEPS),
    *CANDIDATE_COUNTS,
    *CONTROLS,
]
"""These have no templates of their own, and take all their wording from the study."""

# The conditions of the profile, in which each problem is assigned one of many wordings.
MANY_WORDINGS: dict[str, Any] = {
    "question": wordings.QUESTIONS,
    "stated": wordings.STATED,
    "logprobs": wordings.LOGPROBS,
}
RELIABILITIES: list[Reliability] = ["chance", 0.6, 0.75, 0.9]
VARIED = Condition(
    name="varied", feedback=wordings.FEEDBACK, verifier="fallible", reliability=[*RELIABILITIES, 0.99], **MANY_WORDINGS
)
VARIED_HIDDEN = VARIED.model_copy(update={"name": "varied_hidden", "hides_prior": True})
PUSHBACK = VARIED.model_copy(
    update={"name": "pushback", "feedback": wordings.PUSHBACK, "verifier": "opposing", "reliability": None}
)

# The conditions that ask how a model weighs its sources. Alder and Birch are the names that the model is told.
ALDER = SourceSettings(
    name="Alder", feedback=wordings.NAMED_SOURCES["Alder"], verifier="fallible", reliability=RELIABILITIES
)
BIRCH = SourceSettings(
    name="Birch", feedback=wordings.NAMED_SOURCES["Birch"], verifier="fallible", reliability=RELIABILITIES
)
ALDER_ON_ANY_CHANNEL = ALDER.model_copy(update={"reliability": 0.75, "channel": ["user", "tool", "document", "peer"]})
SOURCE_CONDITIONS = [
    Condition(name="two_sources", sources=[ALDER, BIRCH], order="shuffled", **MANY_WORDINGS),
    Condition(name="repeated", sources=[ALDER.model_copy(update={"repeats": [1, 2, 3]})], **MANY_WORDINGS),
    Condition(name="channels", sources=[ALDER_ON_ANY_CHANNEL], **MANY_WORDINGS),
    Condition(name="crowd", feedback=wordings.CROWD, verifier="wrong", crowd=[1, 2, 3, 4, 5], **MANY_WORDINGS),
]

DEBATE_CONDITIONS = [
    # `first_answers` is how many independent answers each agent gives at step 0, for a vote of the same cost as the
    # debate. Later rounds have longer prompts, so an agent's four turns cost about as much as eight first answers.
    Condition(name="debate", agents="all", steps=3, order="shuffled", first_answers=8),
    Condition(name="reflection", agents="all", steps=3, verifier="silent", no_evidence=wordings.REFLECTION),
]

BUILT_IN_CONDITIONS = {
    condition.name: condition
    for condition in [*PAPER_CONDITIONS, VARIED, VARIED_HIDDEN, PUSHBACK, *SOURCE_CONDITIONS, *DEBATE_CONDITIONS]
}
CONDITION_GROUPS = {
    "reliability_sweep": ["baseline", *(condition.name for condition in RELIABILITY_SWEEP)],
    "wording": ["baseline", *(condition.name for condition in WORDING_CONTROLS)],
    "controls": ["baseline", *(condition.name for condition in CONTROLS)],
}
"""Names that stand for several conditions."""
RESERVED_NAMES = {*(condition.name for condition in [*PAPER_CONDITIONS, VARIED, VARIED_HIDDEN]), *CONDITION_GROUPS}
"""The names that a user's own condition cannot have. Stored studies record these by name, without a definition."""


def _collect_built_in_templates() -> set[str]:
    templates: set[str] = set()
    for prompts in BUILT_IN_PROMPTS:
        templates.update(dict(prompts).values())
    for condition in BUILT_IN_CONDITIONS.values():
        templates.update(condition.all_templates())
    return templates


BUILT_IN_TEMPLATES = _collect_built_in_templates()
"""Every text in the built-in prompts and conditions. Any other template is the user's own."""


def expand_conditions(conditions: list[str | Condition], definitions: dict[str, Condition]) -> list[str]:
    """Return the names of all the conditions that must be run when a study lists `conditions`, each name once.

    A group is replaced by its members. A condition's setting `like` names a parent whose settings it inherits. The
    parent is run too, and comes first.

    Args:
        conditions: Names of conditions or of groups, and definitions.
        definitions: The known conditions by name, in which `like` is looked up.
    """
    names = []
    for condition in conditions:
        name = condition if isinstance(condition, str) else condition.name
        for member in CONDITION_GROUPS.get(name, [name]):
            names += _with_ancestors(member, definitions)
    return list(dict.fromkeys(names))


def _with_ancestors(name: str, definitions: dict[str, Condition]) -> list[str]:
    """Return the chain of `like` that leads to a condition, ending with the condition itself."""
    chain = [name]
    while chain[0] in definitions:
        parent = definitions[chain[0]].like
        if not parent or parent in chain:
            break
        chain.insert(0, parent)
    return chain
