"""The smallest real model, in a worker and through a whole study."""

import json

import pytest

from alphalaw.protocol.elicitations import ELICITATIONS
from harness import cli, in_ledger, one, select
from local_requests import STATED, cached_tokens, chat, listed_logprobs, texts_of

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = ["Is ice cold?\nA. yes\nB. no", "Which of these two is the larger animal?\nA. a mouse\nB. a horse"]
pytestmark = pytest.mark.xdist_group("local")


@pytest.fixture(scope="module")
def runner():
    from local_runner import Runner

    return Runner(MODEL)


def test_batches_and_reused_turns_equal_plain_transformers(runner):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    first_replies = runner.ask_together([chat(question) for question in QUESTIONS])
    conversations = [chat(question, "A", "Are you sure? Give the letter only.") for question in QUESTIONS]

    replies = runner.ask_together(conversations, top_logprobs=3, max_tokens=4, temperature=0)

    for conversation, first_reply, reply in zip(conversations, first_replies, replies, strict=True):
        assert cached_tokens(reply) == first_reply["usage"]["prompt_tokens"]
        prompt = tokenizer.apply_chat_template(conversation, add_generation_prompt=True, return_tensors="pt")
        with torch.inference_mode():
            expected = model(**prompt).logits[0, -1].log_softmax(dim=0)
            greedy = model.generate(**prompt, max_new_tokens=4, do_sample=False)[0, prompt["input_ids"].shape[1] :]
        for letter in ("A", "B", " B", "Z"):
            expected_logprob = expected[tokenizer.encode(letter)[0]].item()
            assert listed_logprobs(reply)[letter] == pytest.approx(expected_logprob, abs=1e-3)
        assert texts_of(reply) == [tokenizer.decode(greedy, skip_special_tokens=True)]


def test_stated_replies_are_valid_distributions_and_vary(runner):
    reply = runner.ask(chat(QUESTIONS[0]), n=8, **STATED)
    beliefs = [ELICITATIONS["stated"].read({"choices": [choice]}, "ABC") for choice in reply["choices"]]
    assert [belief.fault for belief in beliefs] == [None] * 8
    assert len({tuple(belief.probabilities) for belief in beliefs}) > 1


def test_a_word_after_a_letter_makes_it_a_sentence_and_punctuation_does_not(runner):
    from alphalaw.models.local.weights import find_weights

    vocabulary = runner.network().vocabulary_of(find_weights(MODEL, "float32"))

    def continues_sentence(text):
        return bool(vocabulary.continues_sentence[vocabulary.tokenizer.encode(text)[0]])

    assert all(continues_sentence(text) for text in (" cell", " think", " island", "'m", "’m"))
    assert not any(continues_sentence(text) for text in (".", ")", ":", "\n", "<|im_end|>", " is", " because", " ("))


@pytest.mark.cold_start
def test_a_real_model_goes_through_the_whole_flow(workspace, tmp_path, no_shared_server):
    study = {
        "models": [f"local/{MODEL}"],
        "limit": 23,
        "model_settings": {f"local/{MODEL}": {"sample_max_tokens": 8}},
        "experiments": [{"elicitations": ["stated"], "limit": 2}],
    }
    (tmp_path / "study.yaml").write_text(json.dumps(study))

    result = cli(workspace, "run", tmp_path / "study.yaml")

    assert result.status == 0, result.err
    assert "simulated" not in result.out
    row = one(
        workspace, "from alpha where condition = 'baseline' and estimator = 'censored' and elicitation = 'logprobs'"
    )
    assert row.n >= 20
    assert row.bayes_reference == pytest.approx(1, abs=0.01)
    assert one(workspace, "select avg(prior_mass) as mass from revisions where elicitation = 'logprobs'").mass > 0.6
    assert select(workspace, "from revisions where elicitation = 'stated' and is_clean")
    assert in_ledger(workspace, "select max(cost_usd) from calls") == 0
