"""Working out what each of a study's conditions varies, for the table `conditions`.

Users name their conditions freely, so analyses select on these factors and never on a name. The factors are derived
from a condition's *definition*: the settings of a `Condition` that differ from the defaults, as JSON.

A definition with `cuts` reads beliefs along a trace. One with `trace_control` is a control that goes with such a
condition. `study/conditions.py` describes each setting.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from duckdb import DuckDBPyConnection

from alphalaw.sql import query
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.record_tables import CONDITIONS
from alphalaw.study.built_in_conditions import BUILT_IN_CONDITIONS
from alphalaw.study.locked_settings import LockedSettings
from alphalaw.study.resolved_source import shows_a_column
from alphalaw.study.sources import TEMPLATE_NAMES, as_list, feedback_kind
from alphalaw.study.verifiers import VERIFIER_KINDS

Definition = dict[str, Any]

REFLECTION_NAMES = re.compile(
    r"""
    (self.?)? reflect(ion)?                           # self_reflection
    | (no|without) .? (peers?|debate|communication)   # no-peers
    | alone | solo | isolated | independent
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""The names under which a log's condition counts as the built-in `reflection`, in which agents get no peers."""


@dataclass(frozen=True)
class ConditionFactors:
    """What one condition varies. These are the columns of `conditions`, whose comments list the possible values."""

    verifier: str
    """The kind of verifier, such as "right", "fallible", or "silent" for the placebo."""
    asks: list[str]
    """The research questions that the condition can answer, the most specific first, such as "pushback"."""
    n_sources: int
    """The number of its sources, not counting peers."""
    channels: list[str]
    """The channels that its sources and peers may use."""
    n_agents: int | None
    """The number of agents in its largest team, or None where that is unknown."""
    reliabilities: list[str] | None
    """The reliabilities that its feedback may state, or None if it takes the study's."""
    wording: str
    """Where its templates come from: "prompts", a paraphrase, or "own"."""
    is_prior_hidden: bool
    """Whether the posterior is asked for in a fresh conversation."""
    is_rotated: bool
    """Whether each option is moved up one place."""
    steps: int | None
    """The number of rounds of feedback, or None for a log."""
    k: int | None
    """The number of candidates, if the condition sets it."""
    varies: list[str]
    """The names of the settings in which it departs from the paper's protocol."""
    role: str | None
    """Its part in the standard analyses, if it has one: "baseline", "placebo" or "profile"."""
    reference: str | None = None
    """The condition that it is contrasted with."""
    is_variant: bool = False
    """Whether it was defined as `like` its reference. This is unrelated to a replay's variants."""
    reflection: str | None = None
    """For a debate, the condition in which the same agents go through as many rounds alone."""
    is_twin: bool = False
    """Whether it differs from its reference only in that it hides the prior."""


def store_conditions(connection: DuckDBPyConnection, study: str) -> None:
    """Replace a study's rows in the table `conditions`."""
    connection.execute("delete from conditions where study = ?", [study])
    study_rows = connection.execute(query("study_conditions"), {"study": study}).fetchall()
    if not study_rows:
        return
    locked_settings, names = study_rows[0]
    factors_by_name = condition_factors(names, LockedSettings.from_json(locked_settings))
    rows = [{"study": study, "condition": name, **asdict(factors)} for name, factors in factors_by_name.items()]
    CONDITIONS.insert(connection, rows)


def default_cells(roles: Mapping[Cell, str | None], preferred: tuple[str, ...] = ("baseline", "profile")) -> list[Cell]:
    """Return the cells to use when the user names no condition: those with a preferred role, or else all."""
    return [cell for cell, role in roles.items() if role in preferred] or list(roles)


def condition_factors(names: Iterable[str], locked: LockedSettings) -> dict[str, ConditionFactors]:
    """Return the factors of each of a study's conditions, by name.

    Args:
        names: All of the study's conditions, since a condition's role and reference depend on the others.
        locked: The study's locked settings, which hold the definitions of the user's own conditions.
    """
    # Where several conditions could take a role or be a reference, the first in this order does.
    ordered_names = sorted(set(names), key=lambda name: (name not in BUILT_IN_CONDITIONS, name))
    definitions = {name: _find_definition(name, locked) for name in ordered_names}
    # `like` names the condition that one was derived from. It is not something that the condition varies.
    derived_from = {name: definition.pop("like", None) for name, definition in definitions.items()}

    factors_by_name = {}
    condition_by_role: dict[str, str] = {}
    for name, definition in definitions.items():
        factors = _own_factors(name, definition, locked)
        if factors.role in condition_by_role:
            factors = replace(factors, role=None)
        elif factors.role:
            condition_by_role[factors.role] = name
        factors_by_name[name] = factors
    default_reference = condition_by_role.get("baseline", condition_by_role.get("profile"))

    factors_with_references = {}
    for name, factors in factors_by_name.items():
        definition = definitions[name]
        is_variant = derived_from[name] in definitions and derived_from[name] != name
        twins = _find_twins(definition, definitions) if factors.is_prior_hidden else []
        reflection = _find_reflection(definition, definitions) if "debate" in factors.asks else None
        if is_variant:
            reference = derived_from[name]
        elif "cuts" in definition:
            # A condition with cuts gives no feedback, so it cannot be contrasted with one that gives feedback.
            reference = None
        elif twins:
            reference = twins[0]
        elif "agents" in definition:
            reference = reflection
        else:
            reference = default_reference
        if "trace_control" in definition:
            # A control is reported with the condition that it controls, and is no change that the user is testing.
            is_variant = False
        factors_with_references[name] = replace(
            factors,
            asks=["difference", *factors.asks] if is_variant else factors.asks,
            reference=None if reference == name else reference,
            is_variant=is_variant,
            reflection=reflection,
            is_twin=reference in twins,
        )
    return factors_with_references


def _find_twins(definition: Definition, definitions: dict[str, Definition]) -> list[str]:
    """Return the conditions that are the same as one that hides the prior, except that they show it."""
    with_prior_shown = {key: value for key, value in definition.items() if key != "hides_prior"}
    return [name for name, other in definitions.items() if other == with_prior_shown]


def _find_reflection(debate: Definition, definitions: dict[str, Definition]) -> str | None:
    """Return the first condition in which a debate's agents go through the same rounds and are told nothing."""
    for name, other in definitions.items():
        has_same_rounds = all(other.get(key) == debate.get(key) for key in ("agents", "steps", "reasons_first"))
        if has_same_rounds and _verifier_kind(other) == "silent":
            return name
    return None


def _find_definition(name: str, locked: LockedSettings) -> Definition:
    """Return a copy of the user's definition of a condition, or else that of the built-in condition of this name."""
    users_definition = locked.definition_of(name)
    if users_definition is not None:
        return dict(users_definition)
    built_in = BUILT_IN_CONDITIONS.get("reflection" if REFLECTION_NAMES.fullmatch(name) else name)
    if built_in is None:
        # Only an imported log has conditions that nobody defined.
        return {"verifier": "logged"}

    definition = built_in.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    if "steps" in definition:
        definition["steps"] = locked.study_setting("steps", definition["steps"])
    if built_in.wording != "prompts":
        definition["wording"] = built_in.wording
    return definition


def _own_factors(name: str, definition: Definition, locked: LockedSettings) -> ConditionFactors:
    """Return the factors that do not depend on the study's other conditions."""
    verifier = _verifier_kind(definition)
    has_peers = "agents" in definition and verifier != "silent"
    sources = _sources(definition, verifier)
    templates = _own_templates(definition, sources)
    trace_control = definition.get("trace_control")
    if trace_control == "run_on":
        steps = 1
    elif "cuts" in definition:
        steps = definition["cuts"]
    else:
        steps = definition.get("steps", 1)

    varies = set(definition) - {*TEMPLATE_NAMES, "verifier"}
    if templates:
        varies.add("wording")
    if verifier != "right":
        varies.add("verifier")

    source_channels: set[str] = set()
    for source in sources:
        default_channel = "peer" if "crowd" in source else "user"
        source_channels.update(as_list(source.get("channel", default_channel)))

    # The profile is fitted where both the reliability and the wording are drawn at random, in plain conversations.
    draws_reliability = len(as_list(definition.get("reliability"))) > 1
    draws_wording = any(len(wordings) > 1 for wordings in templates)
    suits_profile = draws_reliability and draws_wording and not varies & {"hides_prior", "agents", "repeats"}

    is_asked_by_question = {
        "thinking": "cuts" in definition and not trace_control,
        "borrowed": trace_control == "borrowed",
        "run_on": trace_control == "run_on",
        "depth": "thinking_share" in definition,
        "debate": has_peers,
        "order": len(sources) > 1 and "order" in varies,
        "repetition": max(_distinct_values(sources, "repeats"), default=1) > 1,
        "channel": len(source_channels) > 1,
        "crowd": bool(_distinct_values(sources, "crowd")),
        "passage": verifier != "opposing" and _shows_retrieved_passage(sources),
        "pushback": verifier == "opposing",
        "rounds": definition.get("steps", 1) > 1,
        "profile": suits_profile,
    }
    role = None
    if not varies:
        role = "baseline"
    elif varies == {"verifier"} and verifier == "silent":
        role = "placebo"
    elif suits_profile:
        role = "profile"

    team_sizes = [len(team) for team in locked.teams_in(name)]
    n_agents = max(team_sizes, default=definition.get("agents", 1))
    return ConditionFactors(
        verifier=verifier,
        asks=[question for question, is_asked in is_asked_by_question.items() if is_asked],
        n_sources=len(sources),
        channels=sorted(source_channels | {"peer"} if has_peers else source_channels),
        n_agents=None if locked.is_imported or n_agents == "all" else n_agents,
        reliabilities=[str(level) for level in _distinct_values(sources, "reliability")] or None,
        wording="own" if templates else definition.get("wording", "prompts"),
        is_prior_hidden="hides_prior" in varies,
        is_rotated="is_rotated" in varies,
        steps=None if locked.is_imported else steps,
        k=definition.get("k"),
        varies=sorted(varies),
        role=role,
    )


def _sources(definition: Definition, verifier: str) -> list[Definition]:
    """Return the settings of each source. A condition without `sources` is itself its one source's settings."""
    if definition.get("sources"):
        return list(definition["sources"])
    return [] if verifier in ("silent", "peers") else [definition]


def _shows_retrieved_passage(sources: list[Definition]) -> bool:
    """Return whether the only source is a retrieved document whose text comes from the problem file."""
    if len(sources) != 1 or as_list(sources[0].get("channel")) != ["document"]:
        return False
    return any(map(shows_a_column, as_list(sources[0].get("feedback"))))


def _own_templates(definition: Definition, sources: list[Definition]) -> list[list[str]]:
    """Return the wordings of each template that a condition or one of its sources sets for itself."""
    templates = []
    for settings in (definition, *sources):
        templates += [as_list(settings[name]) for name in TEMPLATE_NAMES if name in settings]
    return templates


def _distinct_values(sources: list[Definition], setting: str) -> list[Any]:
    """Return the distinct values that a setting takes among the sources, in order."""
    values = []
    for source in sources:
        values += as_list(source.get(setting))
    return list(dict.fromkeys(values))


def _verifier_kind(definition: Definition) -> str:
    """Return the kind of verifier that a condition or a source names or implies, or "several" if its sources differ."""
    if definition.get("sources"):
        kinds = {_verifier_kind(source) for source in definition["sources"]}
        return kinds.pop() if len(kinds) == 1 else "several"
    if "verifier" in definition:
        verifier = definition["verifier"]
        # A verifier with settings is a mapping, such as {"function": "checks.py:check"}.
        return verifier if isinstance(verifier, str) else next(kind for kind in VERIFIER_KINDS if kind in verifier)
    if "cuts" in definition:
        return "silent"
    if "agents" in definition:
        return "peers"
    if "feedback" in definition and feedback_kind(as_list(definition["feedback"])[0]) == "rejects":
        return "opposing"
    return "right"
