"""Locked settings: their stored form, and their migration from the phrases of ledger format 4."""

import json

import pytest

from alphalaw.errors import InputError
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.migrations.format_5 import parse_phrases
from alphalaw.study.locked_settings import GRADER, LockedSettings, Owner, SettingKey
from alphalaw.study.settings import Study

KEY_BY_PHRASE = {
    "seed": SettingKey("seed"),
    "paraphrase_1.feedback": SettingKey("feedback", Owner(wording="paraphrase_1")),
    "templates of prompts": SettingKey("templates", Owner(wording="prompts")),
    "id of gpt-5.2": SettingKey("id", Owner(model="gpt-5.2")),
    "id of best of 3": SettingKey("id", Owner(model="best of 3")),
    "code of the grader": SettingKey("code", GRADER),
    "condition 'out of date'": SettingKey("definition", Owner(condition="out of date")),
    "templates of condition 'it's'": SettingKey("templates", Owner(condition="it's")),
    "files of condition 'v1.2'": SettingKey("files", Owner(condition="v1.2")),
    "function of source head of QA of condition 'c'": SettingKey("function", Owner(condition="c", source="head of QA")),
    "team of best of 3 in condition 'debate'": SettingKey("team", Owner(model="best of 3", condition="debate")),
}
"""Every form of phrase that format 4 stored, with names that could be mistaken for parts of a phrase."""


def upgrade_study(workspace, by_phrase, definition):
    """Store a study called `old` in a ledger of format 4, and return that ledger once it has been upgraded."""
    with Database(workspace) as ledger:
        ledger.migrate(to=4)
        ledger.run(
            "insert into studies (study, bound, definition, versions, created_at, tick) "
            "values ('old', ?, ?, '{}', 0, 0)",
            json.dumps(by_phrase),
            json.dumps(definition),
        )
    return Database.open(workspace)


def test_every_phrase_becomes_its_structured_key(empty):
    by_phrase = {phrase: number for number, phrase in enumerate(KEY_BY_PHRASE)}

    with upgrade_study(empty, by_phrase, {}) as ledger:
        locked = studies.locked_settings(ledger, "old")

    assert locked.values == {KEY_BY_PHRASE[phrase]: value for phrase, value in by_phrase.items()}
    assert locked.by_label() == by_phrase


def test_a_model_and_a_condition_with_the_same_name_are_kept_apart():
    locked = LockedSettings()
    locked.add(Owner(model="condition 'a'"), {"id": "x", "code": "of the model"})
    locked.add(Owner(condition="a"), {"code": "of the verifier"})

    stored = LockedSettings.from_json(locked.to_json())

    assert stored == locked
    remaining = stored.without(models=[], conditions=["a"], grader=False)
    assert list(remaining.values.values()) == ["x", "of the model"]


def test_a_changed_setting_is_named_with_its_owner_and_both_values():
    earlier = parse_phrases({"id of a": "a", "max_tokens of a": 100})
    later = parse_phrases({"id of a": "a", "max_tokens of a": 200})

    with pytest.raises(InputError, match="Study 's' was measured with max_tokens of a = 100, not 200"):
        earlier.merge(later, "s")


def test_a_study_on_the_old_ollama_route_is_closed(empty):
    by_phrase = {"id of ollama/x": "ollama/x", "provider of ollama/x": "ollama"}

    with upgrade_study(empty, by_phrase, {}) as ledger, pytest.raises(InputError) as refusal:
        StudySetup(Study(name="old", models=["ollama/x"]), ledger)

    assert "Study 'old' cannot be continued, because it called ollama/x through" in str(refusal.value)


def test_a_study_on_the_ollama_chat_route_stays_open(empty):
    by_phrase = {"id of ollama/x": "ollama/x", "provider of ollama/x": "ollama_chat"}

    with upgrade_study(empty, by_phrase, {}) as ledger:
        setup = StudySetup(Study(name="old", models=["ollama/x"]), ledger)

    assert setup.routes["ollama/x"].provider == "ollama_chat"


@pytest.mark.parametrize(("second_file", "is_closed"), [("other.py", True), ("agent.py", False)])
def test_agents_with_the_same_code_close_a_study_only_if_they_are_different_functions(empty, second_file, is_closed):
    by_phrase = {}
    for model in ("first", "second"):
        by_phrase |= {f"id of {model}": "respond", f"function of {model}": "1a", f"helpers of {model}": "2b"}
    ids = {"first": {"id": "function/agent.py:respond"}, "second": {"id": f"function/{second_file}:respond"}}

    with upgrade_study(empty, by_phrase, {"model_settings": ids}) as ledger:
        locked = studies.locked_settings(ledger, "old")

    assert ("closed" in locked.of(Owner(model="second"))) == is_closed
