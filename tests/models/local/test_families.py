"""Every listed family gives the numbers of a plain forward pass, and all others are refused."""

import json
import math

import pytest

from alphalaw.errors import InputError
from alphalaw.models.local import families
from alphalaw.protocol.elicitations import ELICITATIONS
from local_requests import LOGPROBS, STATED, chat, letter_logprobs, listed_logprobs, texts_of

pytestmark = pytest.mark.xdist_group("local")
CONVERSATIONS = [chat("Which one?"), chat("Which one?", "A", "Sure?"), chat("Which of the three is it?")]


@pytest.mark.parametrize("family", [*families.PACKED, *families.PADDED])
def test_a_family_equals_a_plain_forward_pass(family, tiny, save, runner):
    """The rows differ in length, share the start of their prompts, and get unequal runs of forced tokens."""
    model, tokenizer = save(family=family)
    letters = tokenizer.convert_tokens_to_ids(list("ABC"))

    replies = runner.ask_together(CONVERSATIONS, n=2, top_logprobs=3, temperature=100, **STATED)

    reply_lengths = set()
    for conversation, reply in zip(CONVERSATIONS, replies, strict=True):
        prompt = tokenizer.apply_chat_template(conversation, tokenize=False)
        for choice in reply["choices"]:
            alone = {"choices": [choice]}
            assert ELICITATIONS["stated"].read(alone, "ABC").fault is None
            reply_lengths.add(len(texts_of(alone)[0]))
            expected = tiny.plain_logprobs(model, tokenizer, prompt + texts_of(alone)[0])[:, letters]
            for position in range(len(choice["logprobs"]["content"])):
                logprobs = listed_logprobs(alone, position)
                errors = (expected - expected.new_tensor([logprobs[letter] for letter in "ABC"])).abs().amax(dim=1)
                # Forced tokens are not listed, so a listed position is compared with the one that it fits best.
                assert errors.min() < 1e-3
    assert len(reply_lengths) > 1


@pytest.mark.parametrize("family", ["llama", "mistral", "gemma2", "qwen3_5_text"])
def test_a_letter_is_split_by_the_chance_that_a_word_follows_it(family, tiny, save, runner):
    model, tokenizer = save(family=family)
    lowercase = tokenizer.convert_tokens_to_ids(list("abcdefghijklmnopqrstuvwxyz"))

    replies = runner.ask_together(CONVERSATIONS, word_letters=["A"], **LOGPROBS)

    for conversation, reply in zip(CONVERSATIONS, replies, strict=True):
        prompt = tokenizer.apply_chat_template(conversation, tokenize=False)
        word_chance = tiny.plain_logprobs(model, tokenizer, prompt + "A")[-1, lowercase].exp().sum().item()
        plain_a, plain_b, plain_c = tiny.plain_letter_logprobs(model, tokenizer, conversation)
        expected = [plain_a + math.log(1 - word_chance), plain_b, plain_c]
        assert letter_logprobs(reply) == pytest.approx(expected, abs=1e-3)
        assert listed_logprobs(reply)["A …"] == pytest.approx(plain_a + math.log(word_chance), abs=1e-3)
        assert reply["usage"]["completion_tokens"] == 1


@pytest.mark.parametrize("family", ["llama", "gptj", "gemma2", "gemma3"])
def test_in_bfloat16_the_logits_are_float32_and_take_no_more_memory(family, save, runner):
    import torch

    from alphalaw.models.local.batch import Row

    save(family=family)

    def logits_in(dtype):
        batch = runner.network(dtype).batch
        batch.add(Row(job_id=0, tokens=[20, 30, 40]))
        with torch.inference_mode():
            return batch.advance()[1][0]

    exact_logits = logits_in("float32")
    logits = logits_in("bfloat16")
    assert (logits != logits.bfloat16()).float().mean() > 0.95
    assert (logits - exact_logits).abs().max() < 0.15
    network = runner.network("bfloat16")
    assert network.model.get_memory_footprint() == network.weight_bytes


@pytest.mark.parametrize(
    ("config", "kind"),
    [
        ({"model_type": "mamba"}, "type 'mamba'"),
        ({"model_type": "not_in_transformers"}, "type 'not_in_transformers'"),
        ({"model_type": "gpt_oss", "quantization_config": {"quant_method": "mxfp4"}}, "quantised"),
    ],
)
def test_an_untested_kind_of_model_is_sent_to_vllm_before_its_weights_are_read(config, kind, runner, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match=rf"{kind}.*vllm/.*--api-base"):
        runner.ask(chat("Which?"), model=tmp_path)
