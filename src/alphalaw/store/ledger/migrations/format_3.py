"""The part of the migration to ledger format 3 that rewrites JSON.

Everything that the code knows about formats 1 and 2 is here, so that no other module has to read them. In these
formats, the column `studies.bound` holds a study's locked settings under phrases such as "id of MODEL".
"""

import json
import re
from typing import Any

from alphalaw.digest import digest
from alphalaw.store.ledger.connection import Connection
from alphalaw.store.ledger.migrations.format_3_replies import repair_replies
from alphalaw.study.prompts import states_reliability
from alphalaw.study.secrets import HEADER_PARAMETERS, PUBLIC_HEADERS

Json = dict[str, Any]

PROVIDER_PATTERNS = {
    "ollama": "ollama/",
    "openai": r"(ft:|chat)?gpt-|o\d",
    "anthropic": "claude-|anthropic/",
    "vertex_ai": "gemini-",
}
"""How each provider's model ids begin. Format 1 recorded no provider, and litellm may no longer list these ids."""
# A SQL test for JSON text that has a key ending in "headers", such as "extra_headers".
MENTIONS_HEADERS = """like '%headers"%'"""


def rewrite(database: Connection) -> None:
    """Rewrite the JSON in the tables of format 2 as format 3 expects it."""
    locked_by_study = {}
    for study, locked_text, definition_text in database.run("select study, bound, definition from studies"):
        locked = json.loads(locked_text)
        definition = json.loads(definition_text)
        _lock_routes(database, study, locked)
        _lock_functions(database, study, locked)
        _number_problems(database, study, locked)
        if _move_headers_to_environment(locked, definition):
            database.run("update studies set definition = ? where study = ?", json.dumps(definition), study)
        database.run("update studies set bound = ? where study = ?", json.dumps(locked), study)
        locked_by_study[study] = locked
    _remove_headers_from_calls(database)
    _rewrite_trials(database, locked_by_study)
    repair_replies(database)


def _lock_routes(database: Connection, study: str, locked: Json) -> None:
    """Lock each model's provider, and whether it takes `n` to return several samples from one request.

    Format 1 left both to litellm's table of models, which changes between its versions.
    """
    models = [key.removeprefix("id of ") for key in locked if key.startswith("id of ")]
    for model in models:
        is_recorded = f"takes_n of {model}" in locked
        is_local = f"weights of {model}" in locked
        if is_recorded or is_local:
            continue
        provider = _provider_of(locked[f"id of {model}"])
        if provider:
            locked[f"provider of {model}"] = provider

        first_sample_request = database.value(
            "select request from calls where study = ? and model = ? and stage = 'sample' order by tick limit 1",
            study,
            model,
        )
        if not first_sample_request:
            continue
        if "n" in json.loads(first_sample_request):
            locked[f"takes_n of {model}"] = True
        elif provider in ("anthropic", "ollama"):
            locked[f"takes_n of {model}"] = False


def _provider_of(model_id: str) -> str | None:
    for provider, pattern in PROVIDER_PATTERNS.items():
        if re.match(pattern, model_id):
            return provider
    return None


def _lock_functions(database: Connection, study: str, locked: Json) -> None:
    """Lock each condition's verifier function by the hash that format 2 stored with each verdict.

    A condition whose verdicts came from several versions gets the hash "mixed", which no function has.
    """
    for condition, source_hash in database.run_query("format_2_functions", study=study):
        locked[f"function of condition '{condition}'"] = source_hash


def _number_problems(database: Connection, study: str, locked: Json) -> None:
    """Fill in each problem's place in the seeded order, which format 1 did not store.

    A study holds the first problems of that order, so sorting its own problems gives their places.
    """
    one_dataset = "study = ? and dataset = ?"
    for (dataset,) in database.run("select distinct dataset from problems where study = ? and place is null", study):
        rows = database.run(f"select problem_id from problems where {one_dataset}", study, dataset)
        problem_ids = [problem_id for (problem_id,) in rows]
        problem_ids.sort(key=lambda problem_id: digest(locked["seed"], "sample", problem_id))
        database.run_many(
            f"update problems set place = ? where {one_dataset} and problem_id = ? and place is null",
            [(place, study, dataset, problem_id) for place, problem_id in enumerate(problem_ids)],
        )


def _move_headers_to_environment(locked: Json, definition: Json) -> bool:
    """Replace each stored HTTP header, which may hold an API key, by the name of an environment variable.

    Returns:
        Whether the definition now names such a variable, and so must be stored again.
    """
    for key, parameters in locked.items():
        if key.startswith("parameters of "):
            _remove_secret_headers(parameters)
    all_model_settings = definition.get("model_settings", {}).values()
    for model_settings in all_model_settings:
        header_names = _remove_secret_headers(model_settings.get("parameters", {}))
        if header_names:
            model_settings["headers_env"] = {name: re.sub(r"\W", "_", name).upper() for name in header_names}
    return any("headers_env" in model_settings for model_settings in all_model_settings)


def _remove_headers_from_calls(database: Connection) -> None:
    for call_id, text in database.run(f"select call_id, request from calls where request {MENTIONS_HEADERS}"):
        request = json.loads(text)
        _remove_secret_headers(request)
        database.run("update calls set request = ? where call_id = ?", json.dumps(request), call_id)
    for call_id, text in database.run(f"select call_id, record from batched_calls where record {MENTIONS_HEADERS}"):
        record = json.loads(text)
        _remove_secret_headers(record["sent"])
        database.run("update batched_calls set record = ? where call_id = ?", json.dumps(record), call_id)


def _remove_secret_headers(parameters: Json) -> list[str]:
    """Remove the headers that may hold a secret from a request's parameters, and return their names."""
    removed_names = []
    for parameter in set(HEADER_PARAMETERS) & set(parameters):
        headers = parameters.pop(parameter)
        if not isinstance(headers, dict):
            continue
        public_headers = {name: value for name, value in headers.items() if name.lower() in PUBLIC_HEADERS}
        if public_headers:
            parameters[parameter] = public_headers
        removed_names += [name for name in headers if name not in public_headers]
    return removed_names


def _rewrite_trials(database: Connection, locked_by_study: dict[str, Json]) -> None:
    rows = database.run(
        """select study, model, dataset, problem_id, elicitation, condition, record from trials
        where outcome <> 'skipped'"""
    )
    updates = []
    for study, model, dataset, problem_id, elicitation, condition, text in rows:
        record = json.loads(text)
        _convert_revisions_to_turns(record, condition, locked_by_study[study])
        updates.append((json.dumps(record), study, model, dataset, problem_id, elicitation, condition))
    database.run_many(
        """update trials set record = ?
        where study = ? and model = ? and dataset = ? and problem_id = ? and elicitation = ? and condition = ?""",
        updates,
    )


def _convert_revisions_to_turns(record: Json, condition: str, locked: Json) -> None:
    """Change a trial's record from a list of revisions, each with one verdict, to a list of turns with signals.

    A signal's `likelihood` is the evidence: the probabilities over the candidates that its verdict implies.
    """
    revisions = record.pop("revisions")
    is_format_1 = "wording" not in record
    turns = [{"agent": 0, "step": 0, "call_ids": revisions[0]["prior_calls"], "signals": []}]
    for step, revision in enumerate(revisions, start=1):
        signal = {
            "endorsed_index": revision.get("endorsed_index"),
            "rejected_index": revision.get("rejected_index"),
            "reliability": revision.get("reliability"),
            "is_pass_fail": revision.get("is_pass_fail", False),
            "likelihood": revision["evidence"],
            "call_ids": revision.get("verifier_calls", []),
        }
        if is_format_1:
            # Format 1 stored a reliability and a likelihood even where the feedback stated none.
            wording = condition if condition.startswith("paraphrase_") else "prompts"
            feedback = locked[f"{wording}.feedback"]
            if revision["endorsed_index"] is None:
                signal["reliability"] = None
            elif not states_reliability(feedback, revision["reliability"]):
                signal["reliability"] = None
                signal["likelihood"] = None
        turns.append({"agent": 0, "step": step, "call_ids": revision["posterior_calls"], "signals": [signal]})

    if is_format_1:
        record["wording"] = 0
        record["is_prior_hidden"] = condition == "hidden_prior"
    record["correct_index"] = revisions[0]["correct_index"]
    record["turns"] = turns
