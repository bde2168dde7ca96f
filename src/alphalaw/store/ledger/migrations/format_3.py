"""The part of the migration to ledger format 3 that rewrites JSON. All that is known of formats 1 and 2 is here."""

import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from alphalaw.digest import digest
from alphalaw.store.ledger.migrations import format_3_replies
from alphalaw.study.prompts import states_reliability
from alphalaw.study.secrets import HEADER_PARAMETERS, PUBLIC_HEADERS

if TYPE_CHECKING:
    from alphalaw.store.ledger.database import Database

TRIAL_KEY = ("study", "model", "dataset", "problem_id", "elicitation", "condition")
PROVIDERS = {
    "ollama": "ollama/",
    "openai": r"(ft:|chat)?gpt-|o\d",
    "anthropic": "claude-|anthropic/",
    "vertex_ai": "gemini-",
}
"""Format 1 recorded no provider, and these ids may have left litellm's table since."""


def rewrite(database: "Database") -> None:
    """Run it on the tables of format 2."""
    bounds = {}
    for study, *settings in database.run("select study, bound, definition from studies"):
        bound, definition = map(json.loads, settings)
        _record_routes(database, study, bound)
        _bind_functions(database, study, bound)
        _place_problems(database, study, bound)
        if _move_headers(bound, definition):
            database.run("update studies set definition = ? where study = ?", json.dumps(definition), study)
        database.run("update studies set bound = ? where study = ?", json.dumps(bound), study)
        bounds[study] = bound
    with_headers = "{0} like '%headers\"%'"
    _change(database, "calls", ("call_id",), "request", with_headers, lambda _, request: _take_headers(request))
    _change(
        database, "batched_calls", ("call_id",), "record", with_headers, lambda _, call: _take_headers(call["sent"])
    )
    measured = "outcome <> 'skipped'"
    _change(database, "trials", TRIAL_KEY, "record", measured, lambda key, old: _as_turns(old, key[-1], bounds[key[0]]))
    format_3_replies.repair_replies(database)


def _change(
    database: "Database",
    table: str,
    key: tuple[str, ...],
    column: str,
    where: str,
    change: Callable[[Any, Any], object],
) -> None:
    """`change` is given each row's key, and alters its parsed JSON in place."""
    changed = []
    for *own_key, text in database.run(f"select {', '.join(key)}, {column} from {table} where {where.format(column)}"):
        change(own_key, parsed := json.loads(text))
        changed.append((json.dumps(parsed), *own_key))
    database.run_many(f"update {table} set {column} = ? where {' and '.join(f'{name} = ?' for name in key)}", changed)


def _as_turns(record: dict[str, Any], condition: str, bound: dict[str, Any]) -> None:
    """A trial was a list of revisions, each with one verdict."""
    revisions, is_format_1 = record.pop("revisions"), "wording" not in record
    turns = [{"agent": 0, "step": 0, "call_ids": revisions[0]["prior_calls"], "signals": []}]
    for step, old in enumerate(revisions, 1):
        signal = {name: old.get(name) for name in ("endorsed_index", "rejected_index", "reliability")}
        signal |= {"is_pass_fail": old.get("is_pass_fail", False), "likelihood": old["evidence"]}
        if is_format_1:
            # It gave a reliability and a likelihood even where the feedback stated none.
            feedback = bound[f"{condition if condition.startswith('paraphrase_') else 'prompts'}.feedback"]
            if old["endorsed_index"] is None:
                signal["reliability"] = None
            elif not states_reliability(feedback, old["reliability"]):
                signal |= {"reliability": None, "likelihood": None}
        signals = [signal | {"call_ids": old.get("verifier_calls", [])}]
        turns.append({"agent": 0, "step": step, "call_ids": old["posterior_calls"], "signals": signals})
    if is_format_1:
        record |= {"wording": 0, "is_prior_hidden": condition == "hidden_prior"}
    record |= {"correct_index": revisions[0]["correct_index"], "turns": turns}


def _record_routes(database: "Database", study: str, bound: dict[str, Any]) -> None:
    """Format 1 left to litellm's table which provider a model has, and whether samples are asked for together."""
    for model in [key.removeprefix("id of ") for key in bound if key.startswith("id of ")]:
        if f"takes_n of {model}" in bound or f"weights of {model}" in bound:
            continue
        provider = next((name for name, ids in PROVIDERS.items() if re.match(ids, bound[f"id of {model}"])), None)
        if provider:
            bound[f"provider of {model}"] = provider
        samples = "select request from calls where study = ? and model = ? and stage = 'sample' order by tick limit 1"
        if (request := database.value(samples, study, model)) and "n" in json.loads(request):
            bound[f"takes_n of {model}"] = True
        elif request and provider in ("anthropic", "ollama"):
            bound[f"takes_n of {model}"] = False


def _bind_functions(database: "Database", study: str, bound: dict[str, Any]) -> None:
    """Each verdict had its function's hash. A condition that mixes several is bound to one that no function has."""
    for condition, source_hash in database.select("format_2_functions", study=study):
        bound[f"function of condition '{condition}'"] = source_hash


def _place_problems(database: "Database", study: str, bound: dict[str, Any]) -> None:
    """Format 1 stored no places. A study holds the first problems of the seeded order."""
    for (dataset,) in database.run("select distinct dataset from problems where study = ? and place is null", study):
        own = "study = ? and dataset = ?"
        ids = [id for (id,) in database.run(f"select problem_id from problems where {own}", study, dataset)]
        ids.sort(key=lambda id: digest(bound["seed"], "sample", id))
        rows = [(place, study, dataset, id) for place, id in enumerate(ids)]
        database.run_many(f"update problems set place = ? where {own} and problem_id = ? and place is null", rows)


def _move_headers(bound: dict[str, Any], definition: dict[str, Any]) -> bool:
    """A header's value may be a key, so the study now names a variable for it. Says whether there was one."""
    for key, value in bound.items():
        if key.startswith("parameters of "):
            _take_headers(value)
    models = definition.get("model_settings", {}).values()
    for own in models:
        if names := _take_headers(own.get("parameters", {})):
            own["headers_env"] = {name: re.sub(r"\W", "_", name).upper() for name in names}
    return any("headers_env" in own for own in models)


def _take_headers(parameters: dict[str, Any]) -> list[str]:
    """Remove the headers that may hold a secret, and return their names."""
    taken = []
    for parameter in set(HEADER_PARAMETERS) & set(parameters):
        headers = parameters.pop(parameter)
        headers = headers if isinstance(headers, dict) else {}
        if public := {name: value for name, value in headers.items() if name.lower() in PUBLIC_HEADERS}:
            parameters[parameter] = public
        taken += [name for name in headers if name not in public]
    return taken
