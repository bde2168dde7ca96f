"""The Python half of the migration to ledger format 5, which runs before `005_locked_settings.sql`.

Format 4 stored each locked setting under an English phrase, such as "max_tokens of gpt-5.2". This module turns the
phrases into structured keys, and it is the last code that parses them. It also *closes* the studies that were begun in
a way now known to be wrong: it adds the locked setting "closed", so that a later run refuses to continue them.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from alphalaw.store.ledger.connection import Connection
from alphalaw.study.locked_settings import GRADER, LockedSettings, Owner, SettingKey

CONDITION = re.compile(r"condition '(?P<condition>.*)'", re.DOTALL)
SOURCE = re.compile(r"source (?P<source>.+?) of condition '(?P<condition>.*)'", re.DOTALL)
TEAM = re.compile(r"(?P<model>.+?) in condition '(?P<condition>.*)'", re.DOTALL)


def rewrite(database: Connection) -> None:
    """Rewrite every study's locked settings. The tables must be those of format 4."""
    for study, by_phrase, definition in database.run("select study, bound, definition from studies"):
        locked = parse_phrases(json.loads(by_phrase))
        _close_if_on_the_old_ollama_route(locked)
        _close_if_agents_shared_replies(locked, json.loads(definition))
        database.run("update studies set bound = ? where study = ?", locked.to_json(), study)


def parse_phrases(by_phrase: dict[str, Any]) -> LockedSettings:
    """Return the locked settings that format 4 stored under these phrases."""
    models = {phrase.removeprefix("id of ") for phrase in by_phrase if phrase.startswith("id of ")}
    return LockedSettings({_parse_phrase(phrase, models): value for phrase, value in by_phrase.items()})


def _parse_phrase(phrase: str, models: Collection[str]) -> SettingKey:
    """Parse "condition 'mine'", "NAME of OWNER", "prompts.feedback" or "seed"."""
    condition = CONDITION.fullmatch(phrase)
    if condition:
        return SettingKey("definition", Owner(condition=condition["condition"]))
    name, _, owner = phrase.partition(" of ")
    if owner:
        return SettingKey(name, _parse_owner(name, owner, models))
    wording, _, template = phrase.partition(".")
    if template:
        return SettingKey(template, Owner(wording=wording))
    return SettingKey(phrase)


def _parse_owner(name: str, owner: str, models: Collection[str]) -> Owner:
    """Parse the words after "NAME of". A model may have any name, so the study's models are looked for first."""
    if owner in models and name not in ("team", "templates"):
        return Owner(model=owner)
    if owner == "the grader":
        return GRADER
    for pattern in (TEAM,) if name == "team" else (CONDITION, SOURCE):
        match = pattern.fullmatch(owner)
        if match:
            parts = match.groupdict()
            return Owner(model=parts.get("model"), condition=parts["condition"], source=parts.get("source"))
    return Owner(wording=owner) if name == "templates" else Owner(model=owner)


def _close_if_on_the_old_ollama_route(locked: LockedSettings) -> None:
    """Close a study that called litellm's `ollama` provider. Later studies call `ollama_chat` in its place."""
    for model in locked.model_ids:
        if locked.of(Owner(model=model)).get("provider") == "ollama":
            locked.add(Owner(model=model), {"closed": "ollama_route"})


def _close_if_agents_shared_replies(locked: LockedSettings, definition: dict[str, Any]) -> None:
    """Close a study in which two different functions had the same call keys, and so were given the same replies.

    Before each agent had a `reply_label`, its call keys were made from its function's name and code alone.
    """
    references_by_code: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for model, function_name in locked.model_ids.items():
        settings = locked.of(Owner(model=model))
        # Only a model that is a user's Python function has "helpers", which is part of the function's fingerprint.
        if "helpers" not in settings or "reply_label" in settings:
            continue
        # One function under two labels is one agent, which is meant to have one set of replies.
        reference = definition.get("model_settings", {}).get(model, {}).get("id") or model
        references = references_by_code[function_name, settings["function"], settings["helpers"]]
        references.add(reference)
        if len(references) > 1:
            locked.add(Owner(model=model), {"closed": "shared_replies"})
            return
