"""A real model, in process."""

import json
from threading import Event

import pytest

from alphalaw.models.local.weights import find_weights
from alphalaw.protocol.elicitations import ELICITATIONS
from harness import cli, in_ledger, one, select

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = pytest.mark.xdist_group("local")


@pytest.fixture(scope="module")
def network():
    from alphalaw.models.local.network import Network

    return Network(find_weights(MODEL, "float32"))


def complete(network, prompts, **settings):
    import torch

    from alphalaw.models.local.decoding import Sampling, complete
    from alphalaw.models.local.template import Prompt

    defaults = {"n": 1, "max_tokens": 1, "temperature": 0, "seed": 0, "top_logprobs": 0, "letters": []}
    sampling = Sampling(max_thinking_tokens=1, **defaults | settings)
    with torch.inference_mode():
        return complete(network, [(Prompt(prompt), sampling) for prompt in prompts], Event())


def chats(network, *later):
    questions = ["Is ice cold?\nA. yes\nB. no", "Which of these two is the larger animal?\nA. a mouse\nB. a horse"]
    roles = ("user", "assistant", "user")
    conversations = (zip(roles, (question, *later), strict=False) for question in questions)
    return [
        network.template.prompt([{"role": role, "content": text} for role, text in turns], {}).tokens
        for turns in conversations
    ]


def test_batches_and_reused_turns_equal_a_plain_forward_pass(network):
    import torch
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    complete(network, chats(network))
    prompts = chats(network, "A", "Are you sure? Give the letter only.")
    assert [network.prefixes.known(prompt) for prompt in prompts] == list(map(len, chats(network)))
    for prompt, reply in zip(prompts, complete(network, prompts, top_logprobs=3, max_tokens=4), strict=True):
        with torch.inference_mode():
            plain = model(torch.tensor([prompt])).logits[0, -1].log_softmax(dim=0)
            greedy = model.generate(torch.tensor([prompt]), max_new_tokens=4, do_sample=False)[0, len(prompt) :]
        (choice,) = reply["choices"]
        listed = {entry["token"]: entry["logprob"] for entry in choice["logprobs"]["content"][0]["top_logprobs"]}
        for letter in ("A", "B", " B", "Z"):
            assert listed[letter] == pytest.approx(plain[network.tokenizer.encode(letter)[0]].item(), abs=1e-3)
        assert choice["message"]["content"] == network.tokenizer.decode(greedy, skip_special_tokens=True)


def test_constrained_replies_are_valid_distributions_and_vary(network):
    (reply,) = complete(network, chats(network)[:1], n=8, max_tokens=80, temperature=1, letters=list("ABC"))
    beliefs = [ELICITATIONS["stated"].read({"choices": [choice]}, "ABC") for choice in reply["choices"]]
    assert [belief.fault for belief in beliefs] == [None] * 8
    assert len({tuple(belief.probabilities) for belief in beliefs}) > 1


def test_a_base_model_gets_a_plain_prompt(network, monkeypatch):
    monkeypatch.setattr(network.template, "is_base", True)
    text = network.tokenizer.decode(chats(network, "A", "Sure?")[0])
    assert text == "Question: Is ice cold?\nA. yes\nB. no\nAnswer: A\n\nQuestion: Sure?\nAnswer:"


def test_a_folders_fingerprint_follows_its_weights(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    revisions = set()
    for weights in (b"one", b"two"):
        (tmp_path / "model.safetensors").write_bytes(weights)
        revisions.add(find_weights.__wrapped__(str(tmp_path), "float32").revision)
    assert len(revisions) == 2


@pytest.mark.cold_start
def test_a_real_model_goes_through_the_whole_flow(workspace, tmp_path, no_shared_server, migrated_prefect):
    study = {"models": [f"local/{MODEL}"], "limit": 23, "model_settings": {f"local/{MODEL}": {"sample_max_tokens": 8}}}
    (tmp_path / "study.yaml").write_text(
        json.dumps(study | {"experiments": [{"elicitations": ["stated"], "limit": 2}]})
    )
    result = cli(workspace, "run", tmp_path / "study.yaml")
    assert (result.status, "simulated" in result.out) == (0, False), result.err
    row = one(
        workspace, "from alpha where condition = 'baseline' and estimator = 'censored' and elicitation = 'logprobs'"
    )
    assert row.n >= 20
    assert row.bayes_reference == pytest.approx(1, abs=0.01)
    assert one(workspace, "select avg(prior_mass) as mass from revisions where elicitation = 'logprobs'").mass > 0.6
    assert select(workspace, "from revisions where elicitation = 'stated' and is_clean")
    assert in_ledger(workspace, "select max(cost_usd) from calls") == 0
