"""Local models in whole studies: checkpoints, call keys, and the two readings of the letter A."""

import json
from pathlib import Path

import pytest

from alphalaw import InputError, Study
from alphalaw.models.local import engine
from alphalaw.models.route import Route
from alphalaw.protocol.messages import model_turn, user_turn
from alphalaw.protocol.requests import Request
from alphalaw.store.ledger.database import Database
from harness import analyse, measure, select
from local_requests import letter_logprobs

pytestmark = pytest.mark.xdist_group("local")
COMMITS = {"main": "a" * 40, "step-100": "b" * 40}
QUESTION = [user_turn("Which?")]
RELEASED_KEYS = {
    "logprobs": "2264ea9e66cfe19b1f229721a6ef91f6",
    "stated": "2285548b476df8b07e8612ba8c1399b5",
}
"""The call keys that the last release gave to QUESTION, for the model of the fixture `route_for`."""


@pytest.fixture
def hub_snapshots(tmp_path, monkeypatch):
    """An offline cache of the hub with the model lab/tiny. It gives the empty folder of each branch."""
    repository = tmp_path / "hub/models--lab--tiny"
    (repository / "refs").mkdir(parents=True)
    for branch, commit in COMMITS.items():
        (repository / "refs" / branch).write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    # A worker keeps the environment that it started with.
    engine.stop_idle_workers()
    yield {branch: repository / "snapshots" / commit for branch, commit in COMMITS.items()}
    engine.stop_idle_workers()


def test_one_study_measures_a_base_model_a_named_revision_and_an_adapter(
    tiny, hub_snapshots, workspace, problems, tmp_path
):
    base, _ = tiny.save_tiny_model(hub_snapshots["main"], template=None)
    revision, tokenizer = tiny.save_tiny_model(hub_snapshots["step-100"], family="qwen3")
    adapted = tiny.save_tiny_adapter(tmp_path / "adapter", hub_snapshots["step-100"])
    config = tmp_path / "adapter/adapter_config.json"
    on_revision = {"base_model_name_or_path": "lab/tiny", "revision": "step-100"}
    config.write_text(json.dumps(json.loads(config.read_text()) | on_revision))
    common = {"dtype": "float32", "device": "cpu"}
    settings = {
        "base": {"id": "local/lab/tiny", "training_step": 0, **common},
        "revision": {"id": "local/lab/tiny@step-100", "training_step": 100, **common},
        "adapter": {"id": f"local/{tmp_path}/adapter", "training_step": 150, **common},
    }

    outcome = measure(
        workspace,
        models=list(settings),
        model_settings=settings,
        datasets=[str(problems(2))],
        conditions=["baseline"],
        elicitations=["logprobs", "stated"],
    )
    analyse(workspace, only=[])

    assert (outcome.causes, outcome.halts, outcome.left) == ([], {}, 0)
    rows = select(workspace, "from models order by training_step")
    assert [(row["model"], row["training_step"]) for row in rows] == [("base", 0), ("revision", 100), ("adapter", 150)]
    assert [row["weights"][-40:] for row in rows] == [COMMITS["main"], COMMITS["step-100"], COMMITS["step-100"]]
    assert len(select(workspace, "select distinct model from revisions where is_clean")) == 3
    with Database.open(workspace) as ledger:
        priors = ledger.run("select model, request, reply from calls where elicitation = 'logprobs' and attempt = 0")
    assert {name for name, _, _ in priors} == set(settings)
    for name, request, reply in priors:
        messages = json.loads(request)["messages"]
        if name == "base":
            prompt = f"Question: {messages[0]['content']}\nAnswer:"
        else:
            prompt = tokenizer.apply_chat_template(messages, tokenize=False)
        model = {"base": base, "revision": revision, "adapter": adapted}[name]
        expected_b = tiny.plain_logprobs(model, tokenizer, prompt)[-1, tokenizer.convert_tokens_to_ids("B")].item()
        assert letter_logprobs(json.loads(reply))[1] == pytest.approx(expected_b, abs=1e-3)


def test_a_revision_that_cannot_be_had_is_named_as_a_possible_cause(hub_snapshots):
    with pytest.raises(InputError, match="check the name, the revision"):
        Route(Study(models=["local/lab/tiny@step-7"]), "local/lab/tiny@step-7")


@pytest.fixture
def route_for(tmp_path, monkeypatch):
    """Build the route of a model whose folder has the same name and contents in every run."""
    monkeypatch.chdir(tmp_path)
    Path("pinned").mkdir()
    Path("pinned/config.json").write_text("{}")

    def build(recorded=None, **settings):
        study = Study(models=["local/pinned"], model_settings={"local/pinned": {"dtype": "float32"} | settings})
        return Route(study, "local/pinned", recorded)

    return build


def key_of(route, elicitation):
    request = Request("prior", QUESTION, elicitation, candidates=list("wxyz"))
    return route.call_id(request, route.requested_parameters(request))


def test_a_study_that_began_without_the_next_word_check_keeps_its_call_keys(route_for, warned):
    recorded = route_for().locked_settings()
    del recorded["checks_next_word"]

    old_route = route_for(recorded)

    assert key_of(old_route, "logprobs") == RELEASED_KEYS["logprobs"]
    assert key_of(old_route, "stated") == RELEASED_KEYS["stated"]
    assert old_route.locked_settings() == recorded
    assert "choose another --name" in warned[-1]


def test_a_new_study_shares_no_letter_reading_with_an_old_one_and_shares_all_else(route_for):
    route = route_for()
    assert key_of(route, "logprobs") != RELEASED_KEYS["logprobs"]
    assert key_of(route, "stated") == RELEASED_KEYS["stated"]
    assert key_of(route_for(route.locked_settings()), "logprobs") == key_of(route, "logprobs")


@pytest.mark.parametrize(("candidate_count", "letters"), [(8, ["A"]), (9, ["A", "I"])])
def test_only_the_letters_on_offer_are_checked(route_for, candidate_count, letters):
    request = Request("prior", QUESTION, "logprobs", candidates=list("123456789")[:candidate_count])
    assert route_for().requested_parameters(request)["word_letters"] == letters


def test_a_conversation_that_ends_with_the_models_turn_is_continued(route_for):
    request = Request("posterior", [*QUESTION, model_turn("It is")], "logprobs", candidates=list("wxyz"))
    assert route_for().requested_parameters(request)["continue_final_message"]


def test_the_device_and_the_training_step_change_no_call_key_and_no_study_name(route_for):
    plain = route_for()
    labelled = route_for(device="cpu", training_step=5)
    assert key_of(labelled, "logprobs") == key_of(plain, "logprobs")
    assert labelled.study.default_name() == plain.study.default_name() == "study-69003b"


def test_a_local_model_takes_as_many_calls_as_it_can_use_unless_the_user_says_otherwise(route_for):
    assert route_for(device="cpu").concurrency == 64
    assert route_for(concurrency=16).concurrency == 16
    assert Route(Study(models=["gpt-5.2"]), "gpt-5.2").concurrency == 16
