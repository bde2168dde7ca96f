"""`conditions`: what each condition varies. Analyses select on these factors, never on a condition's name."""

import json
from collections.abc import Iterable, Mapping

from duckdb import DuckDBPyConnection

from alphalaw.sql import query
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import rows
from alphalaw.store.results.table import Record, table
from alphalaw.study.binding import condition_key
from alphalaw.study.conditions import CONDITIONS as BUILT_IN
from alphalaw.study.conditions import TEMPLATES, feedback_kind
from alphalaw.study.verifiers import KINDS

CONDITIONS = table(
    "conditions",
    "One row per study and condition. A log's condition counts as the built-in one of its name, if there is one.",
    "study condition",
    verifier=("varchar", "right, fallible, wrong, opposing, silent, function, model, column or logged."),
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
        "What it is contrasted with: its twin that shows the prior, else the baseline, else the profile's condition.",
    ),
    is_twin=("boolean", "Whether it differs from its reference only in that it hides the prior."),
)


def factors(names: Iterable[str], bound: Record) -> dict[str, Record]:
    """The columns of `conditions` for each name, given the settings that the study is bound to."""
    ordered = sorted(set(names), key=lambda name: (name not in BUILT_IN, name))
    definitions = {name: _definition(name, bound) for name in ordered}
    found = {name: _factors(definition, bound) for name, definition in definitions.items()}
    holders: dict[str | None, str] = {}
    for name, row in found.items():
        if holders.setdefault(row["role"], name) != name:
            row["role"] = None
    for name, row in found.items():
        shown = {key: value for key, value in definitions[name].items() if key != "hides_prior"}
        twins = [other for other in ordered if row["is_prior_hidden"] and definitions[other] == shown]
        reference = next(iter(twins), holders.get("baseline", holders.get("profile")))
        row |= {"reference": None if reference == name else reference, "is_twin": bool(twins)}
    return found


def leading(roles: Mapping[Cell, str | None], wanted: tuple[str, ...] = ("baseline", "profile")) -> list[Cell]:
    """What is meant when no condition is named: the cells with these roles, or all where there are none."""
    return [cell for cell, role in roles.items() if role in wanted] or list(roles)


def store_conditions(connection: DuckDBPyConnection, study: str) -> None:
    """Replace the study's rows."""
    connection.execute("delete from conditions where study = ?", [study])
    for row in rows(connection, query("study_conditions"), {"study": study}):
        found = factors(row["names"], json.loads(row["settings"]))
        CONDITIONS.insert(connection, ({"study": study, "condition": name} | each for name, each in found.items()))


def _definition(name: str, bound: Record) -> Record:
    """The settings that it gives itself."""
    if (own := bound.get(condition_key(name))) is not None:
        return dict(own)
    if name not in BUILT_IN:
        return {"verifier": "logged"}
    definition = BUILT_IN[name].model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    if "steps" in definition:
        definition["steps"] = bound.get("steps", definition["steps"])
    return definition | ({} if BUILT_IN[name].wording == "prompts" else {"wording": BUILT_IN[name].wording})


def _factors(definition: Record, bound: Record) -> Record:
    texts = [_listed(definition[key]) for key in TEMPLATES if key in definition]
    is_pushback = feedback_kind(_listed(definition.get("feedback", "{letter}"))[0]) == "rejects"
    verifier = definition.get("verifier", "opposing" if is_pushback else "right")
    reliabilities = _listed(definition.get("reliability", []))
    given = {key for key in definition if key not in (*TEMPLATES, "verifier")}
    varies = sorted(given | ({"wording"} if texts else set()) | ({"verifier"} if verifier != "right" else set()))
    roles = {
        "baseline": not varies,
        "placebo": varies == ["verifier"] and verifier == "silent",
        "profile": len(reliabilities) > 1 and any(len(each) > 1 for each in texts) and "hides_prior" not in varies,
    }
    return {
        "verifier": verifier if isinstance(verifier, str) else next(kind for kind in KINDS if kind in verifier),
        "reliabilities": list(map(str, reliabilities)) or None,
        "wording": "own" if texts else definition.get("wording", "prompts"),
        "is_prior_hidden": "hides_prior" in varies,
        "is_rotated": "is_rotated" in varies,
        "steps": None if "origin" in bound else definition.get("steps", 1),
        "k": definition.get("k"),
        "varies": varies,
        "role": next((role for role, applies in roles.items() if applies), None),
    }


def _listed(value: object) -> list[str]:
    return value if isinstance(value, list) else [str(value)]
