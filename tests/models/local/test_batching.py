"""A reply does not depend on its batch, on the cache, or on memory running out."""

from dataclasses import replace

import numpy as np
import pytest

from alphalaw.models.faults import PromptTooLongError
from local_requests import LOGPROBS, STATED, cached_tokens, chat, letter_logprobs, texts_of

pytestmark = pytest.mark.xdist_group("local")
CONVERSATIONS = [chat(f"Question {number}" + "?" * 3 * number) for number in range(8)]
WRITING = {"n": 2, "max_tokens": 12, "top_logprobs": 3, "word_letters": ["A"]}


def assert_same_replies(replies, expected_replies):
    for reply, expected in zip(replies, expected_replies, strict=True):
        assert texts_of(reply) == texts_of(expected)
        assert letter_logprobs(reply) == pytest.approx(letter_logprobs(expected), abs=1e-4)


def fail_steps_larger_than(model, most_tokens, error):
    """Make the model raise `error` half-way through any larger step, and return the list of those steps' sizes."""
    failed_sizes = []

    def fail_if_large(_layer, inputs):
        size = inputs[0].shape[:-1].numel()
        if size > most_tokens:
            failed_sizes.append(size)
            raise error

    model.model.layers[1].input_layernorm.register_forward_pre_hook(fail_if_large)
    return failed_sizes


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_a_reply_is_the_same_alone_and_in_a_batch(family, save, runner):
    save(family=family)
    together = runner.ask_together(CONVERSATIONS, **WRITING)
    runner.network().batch.restart()
    assert_same_replies([runner.ask(messages, **WRITING) for messages in CONVERSATIONS], together)


def test_long_prompts_in_small_steps_and_a_pool_that_overflows_change_no_reply(save, runner, monkeypatch):
    save(family="mistral")
    expected = runner.ask_together(CONVERSATIONS, **WRITING)
    batch = runner.network().batch
    batch.restart()
    batch.limits = replace(batch.limits, new_tokens=7)
    monkeypatch.setattr("alphalaw.models.local.packed.MAX_SLOTS", 90)

    assert_same_replies(runner.ask_together(CONVERSATIONS, **WRITING), expected)
    assert batch.limits.new_tokens == 7
    # One more step drops the finished rows. After that, only the cache holds slots.
    batch.advance()
    batch._cache.evict_until_free(90)
    assert batch._pool.free_count == 90


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_when_memory_runs_out_the_batch_shrinks_and_no_reply_changes(family, save, runner):
    import torch

    save(family=family)
    expected = runner.ask_together(CONVERSATIONS, **WRITING)
    network = runner.network()
    network.batch.restart()
    failed_sizes = fail_steps_larger_than(network.model, 70, torch.OutOfMemoryError("CUDA out of memory."))

    assert_same_replies(runner.ask_together(CONVERSATIONS, **WRITING), expected)
    assert failed_sizes


def test_a_conversation_that_can_never_fit_fails_alone(save, runner, monkeypatch):
    save()
    monkeypatch.setattr("alphalaw.models.local.packed.MAX_SLOTS", 60)
    job_ids = [runner.submit(chat(text)) for text in ("Short?", "Long? " * 20, "Brief?")]

    runner.worker.run_until_idle()

    before, too_long, after = (runner.outcomes[job_id] for job_id in job_ids)
    assert isinstance(too_long, PromptTooLongError)
    assert "does not fit in the device's free memory" in str(too_long)
    assert before["choices"]
    assert after["choices"]
    assert runner.network().batch.limits.rows == 64


def test_a_prompt_longer_than_the_context_fails_alone(save, runner):
    save()
    too_long = runner.submit(chat("?" * 3000))
    assert runner.ask(chat("Short?"))["choices"]
    assert "context of 2048 tokens" in str(runner.outcomes[too_long])


def test_after_any_other_error_the_jobs_fail_and_the_model_is_loaded_afresh(save, runner):
    save()
    fail_steps_larger_than(runner.network().model, 1, RuntimeError("an illegal memory access"))
    with pytest.raises(RuntimeError, match="an illegal memory access"):
        runner.ask(chat("Which?"))
    assert cached_tokens(runner.ask(chat("Which?"))) == 0


def test_a_short_reply_does_not_wait_for_a_long_one_that_began_earlier(save, runner):
    save(template="{{ messages[0].content }}", script=["A", "A"])
    model = runner.network().model
    steps = []

    def submit_at_third_step(*_):
        steps.append(len(steps))
        if len(steps) == 3:
            runner.submit(chat("A"), max_tokens=1)

    model.register_forward_pre_hook(submit_at_third_step)
    long_job = runner.submit(chat("A"), max_tokens=20)
    runner.worker.run_until_idle()
    assert list(runner.outcomes) == [long_job + 1, long_job]


def test_a_cancelled_job_is_dropped_and_the_others_go_on(save, runner):
    save(template="{{ messages[0].content }}", script=["A", "A"])
    runner.ask(chat("A"))
    cancelled = runner.submit(chat("A"), max_tokens=400)
    runner.network().model.register_forward_pre_hook(lambda *_: runner.worker.inbox.put((cancelled, None)))
    assert texts_of(runner.ask(chat("AA"), max_tokens=3)) == ["AAA"]
    assert cancelled not in runner.outcomes


def test_a_later_turn_reads_only_its_new_tokens(tiny, save, runner):
    model, tokenizer = save()
    first_reply = runner.ask(chat("Which?"), **LOGPROBS)
    conversation = chat("Which?", "B", "Sure?")
    reply = runner.ask(conversation, **LOGPROBS)
    assert cached_tokens(reply) == first_reply["usage"]["prompt_tokens"]
    expected = tiny.plain_letter_logprobs(model, tokenizer, conversation)
    assert letter_logprobs(reply) == pytest.approx(expected, abs=1e-4)


def test_jobs_with_different_settings_share_a_step_without_affecting_each_other(save, runner):
    save()
    requests = [STATED, LOGPROBS, {"top_logprobs": 9}, {"max_tokens": 5, "temperature": 0}]
    job_ids = [runner.submit(chat("Which?"), **request) for request in requests]
    runner.worker.run_until_idle()

    for job_id, request in zip(job_ids, requests, strict=True):
        (together,) = runner.outcomes[job_id]["choices"]
        (alone,) = runner.ask(chat("Which?"), **request)["choices"]
        assert together["message"] == alone["message"]
        if alone["logprobs"]:
            assert len(together["logprobs"]["content"][0]["top_logprobs"]) == len(
                alone["logprobs"]["content"][0]["top_logprobs"]
            )


def test_tokens_are_drawn_in_proportion_to_their_tempered_probabilities():
    import torch

    from alphalaw.models.local.sampling import Draw, draw_tokens

    logits = torch.tensor([0.1, 0.2, 0.3, 0.4]).log().expand(1000, -1)
    quantiles = (np.arange(1000) + 0.5) / 1000

    def count_draws(temperature, allowed_tokens=None):
        draws = [Draw(temperature, quantile, allowed_tokens) for quantile in quantiles]
        return draw_tokens(logits, draws).bincount(minlength=4).tolist()

    assert count_draws(1) == [100, 200, 300, 400]
    assert count_draws(0.5) == [33, 134, 300, 533]
    assert count_draws(0) == [0, 0, 0, 1000]
    assert count_draws(1, np.array([0, 2])) == [250, 0, 750, 0]
    assert count_draws(0, np.array([0, 2])) == [0, 0, 1000, 0]


def shared_start(tokens, sequence):
    starts = [tokens[:length] for length in range(len(tokens) + 1)]
    return max((start for start in starts if sequence[: len(start)] == start), key=len)


def test_the_cache_finds_the_longest_prefix_that_a_full_search_finds():
    from alphalaw.models.local.pool import Pool, PrefixCache

    generator = np.random.default_rng(0)
    pool = Pool(capacity=4000)
    cache = PrefixCache(pool)
    token_in_slot = np.zeros(pool.capacity, dtype=int)
    sequences = []
    for _ in range(300):
        # These tokens differ in different bytes, and the cache sorts by bytes.
        tokens = generator.choice([1, 256, 257, 70_000], size=generator.integers(1, 10)).tolist()
        expected = max((shared_start(tokens, sequence) for sequence in sequences), key=len, default=[])
        assert token_in_slot[cache.longest_prefix(tokens)].tolist() == expected
        slots = pool.allocate(len(tokens))
        token_in_slot[slots] = tokens
        cache.add(tokens, slots)
        sequences.append(tokens)
