"""`conditions`: what each condition varies. Analyses select on these factors, never on a condition's name."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from duckdb import DuckDBPyConnection

from alphalaw.sql import query
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import fetch_rows
from alphalaw.store.results.table import TableRow, define_table
from alphalaw.study.built_in_conditions import BUILT_IN_CONDITIONS as BUILT_IN
from alphalaw.study.locked_settings import LockedSettings
from alphalaw.study.sources import TEMPLATE_NAMES, as_list, feedback_kind
from alphalaw.study.verifiers import VERIFIER_KINDS

WITHOUT_PEERS = re.compile(
    r"""
    (self.?)? reflect(ion)?                           # self_reflection
    | (no|without) .? (peers?|debate|communication)   # no-peers
    | alone | solo | isolated | independent
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""The names under which a log's condition counts as `reflection`."""
CONDITIONS = define_table(
    "conditions",
    "One row per study and condition. A log's condition counts as the built-in one of its name, if there is one.",
    "study condition",
    verifier=(
        "varchar",
        "right, fallible, wrong, opposing, silent, function, model, column, logged, peers, or several that differ.",
    ),
    asks=(
        "varchar[]",
        "The questions that it asks, the most specific first: difference, debate, order, repetition, "
        "channel, crowd, pushback, rounds or profile.",
    ),
    n_sources=("integer", "Its verifiers. A crowd counts as one, and peers and the placebo as none."),
    channels=("varchar[]", "The channels that its sources and peers may speak on."),
    n_agents=("integer", "The agents in one conversation, in its largest team; NULL for a log."),
    reliabilities=("varchar[]", "What its feedback may state, where it does not take the study's reliability."),
    wording=("varchar", "Where its templates come from: prompts, a paraphrase, or own."),
    is_prior_hidden=("boolean", "Whether the posterior is asked for in a fresh conversation."),
    is_rotated=("boolean", "Whether each option is moved up one place."),
    steps=("integer", "Rounds of verdict and revision; NULL for a log."),
    k=("integer", "The number of candidates, where it is not the problem's own."),
    varies=("varchar[]", "The settings in which it departs from the paper's protocol, with wording for any template."),
    role=(
        "varchar",
        "baseline varies nothing; placebo only silences the verifier; profile draws both wordings and reliabilities, "
        "and shows the model its answer. Each goes to one condition at most, a built-in one first.",
    ),
    reference=(
        "varchar",
        "What it is contrasted with: the condition that it is like, its twin that shows the prior, a debate's "
        "reflection, the baseline or the profile's condition, whichever is first found.",
    ),
    is_variant=("boolean", "Whether it was defined as like its reference."),
    reflection=("varchar", "For a debate, the condition in which the same agents go through as many rounds alone."),
    is_twin=("boolean", "Whether it differs from its reference only in that it hides the prior."),
)


def condition_factors(names: Iterable[str], locked: LockedSettings) -> dict[str, TableRow]:
    """The columns of `conditions` for each name, given the study's locked settings."""
    ordered = sorted(set(names), key=lambda name: (name not in BUILT_IN, name))
    definitions = {name: _definition(name, locked) for name in ordered}
    likes = {name: definition.pop("like", None) for name, definition in definitions.items()}
    found = {name: _factors(name, definition, locked) for name, definition in definitions.items()}
    holders: dict[str | None, str] = {}
    for name, row in found.items():
        if holders.setdefault(row["role"], name) != name:
            row["role"] = None
    for name, row in found.items():
        shown = {key: value for key, value in definitions[name].items() if key != "hides_prior"}
        twins = [other for other in ordered if row["is_prior_hidden"] and definitions[other] == shown]
        like = likes[name] if likes[name] in found and likes[name] != name else None
        alone = (other for other in ordered if found[other]["verifier"] == "silent" and "debate" in row["asks"])
        same = ("agents", "steps", "reasons_first")
        reflection = next(
            (other for other in alone if all(definitions[other].get(key) == shown.get(key) for key in same)), None
        )
        usual = reflection if "agents" in shown else holders.get("baseline", holders.get("profile"))
        reference = like or next(iter(twins), usual)
        row |= {"reference": None if reference == name else reference, "is_twin": reference in twins}
        row |= {"is_variant": bool(like), "reflection": reflection, "asks": ["difference"] * bool(like) + row["asks"]}
    return found


def default_cells(roles: Mapping[Cell, str | None], wanted: tuple[str, ...] = ("baseline", "profile")) -> list[Cell]:
    """What is meant when no condition is named: the cells with these roles, or all where there are none."""
    return [cell for cell, role in roles.items() if role in wanted] or list(roles)


def store_conditions(connection: DuckDBPyConnection, study: str) -> None:
    """Replace the study's rows."""
    connection.execute("delete from conditions where study = ?", [study])
    for row in fetch_rows(connection, query("study_conditions"), {"study": study}):
        found = condition_factors(row["names"], LockedSettings.from_json(row["locked_settings"]))
        CONDITIONS.insert(connection, ({"study": study, "condition": name} | each for name, each in found.items()))


def _definition(name: str, locked: LockedSettings) -> TableRow:
    """The settings that it gives itself."""
    if (own := locked.definition_of(name)) is not None:
        return dict(own)
    if WITHOUT_PEERS.fullmatch(name):
        name = "reflection"
    if name not in BUILT_IN:
        return {"verifier": "logged"}
    definition = BUILT_IN[name].model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    if "steps" in definition:
        definition["steps"] = locked.study_setting("steps", definition["steps"])
    return definition | ({} if BUILT_IN[name].wording == "prompts" else {"wording": BUILT_IN[name].wording})


def _factors(name: str, definition: TableRow, locked: LockedSettings) -> TableRow:
    verifier = _verifier(definition)
    has_peers = "agents" in definition and verifier != "silent"
    sources = definition.get("sources") or [definition] * (verifier not in ("silent", "peers"))

    def levels(key: str) -> list[Any]:
        return list(dict.fromkeys(level for source in sources for level in as_list(source.get(key))))

    texts = [as_list(each[key]) for each in (definition, *sources) for key in TEMPLATE_NAMES if key in each]
    given = {key for key in definition if key not in (*TEMPLATE_NAMES, "verifier")}
    varies = sorted(given | ({"wording"} if texts else set()) | ({"verifier"} if verifier != "right" else set()))
    channels = [one for each in sources for one in as_list(each.get("channel", "peer" if "crowd" in each else "user"))]
    is_drawn = len(as_list(definition.get("reliability"))) > 1 and any(len(each) > 1 for each in texts)
    roles = {
        "baseline": not varies,
        "placebo": varies == ["verifier"] and verifier == "silent",
        "profile": is_drawn and not {"hides_prior", "agents", "repeats"} & given,
    }
    asks = {
        "debate": has_peers,
        "order": len(sources) > 1 and "order" in given,
        "repetition": max(levels("repeats"), default=1) > 1,
        "channel": len(set(channels)) > 1,
        "crowd": bool(levels("crowd")),
        "pushback": verifier == "opposing",
        "rounds": definition.get("steps", 1) > 1,
        "profile": roles["profile"],
    }
    teams = [len(team) for team in locked.teams_in(name)]
    agents = max(teams, default=definition.get("agents", 1))
    return {
        "verifier": verifier,
        "asks": [question for question, applies in asks.items() if applies],
        "n_sources": len(sources),
        "channels": sorted({*channels, *["peer"] * has_peers}),
        "n_agents": None if locked.is_imported or agents == "all" else agents,
        "reliabilities": list(map(str, levels("reliability"))) or None,
        "wording": "own" if texts else definition.get("wording", "prompts"),
        "is_prior_hidden": "hides_prior" in varies,
        "is_rotated": "is_rotated" in varies,
        "steps": None if locked.is_imported else definition.get("steps", 1),
        "k": definition.get("k"),
        "varies": varies,
        "role": next((role for role, applies in roles.items() if applies), None),
    }


def _verifier(definition: TableRow) -> str:
    if sources := definition.get("sources"):
        kinds = set(map(_verifier, sources))
        return kinds.pop() if len(kinds) == 1 else "several"
    is_pushback = feedback_kind(as_list(definition.get("feedback", "{letter}"))[0]) == "rejects"
    verifier = definition.get("verifier", "peers" if "agents" in definition else "opposing" if is_pushback else "right")
    return verifier if isinstance(verifier, str) else next(kind for kind in VERIFIER_KINDS if kind in verifier)
