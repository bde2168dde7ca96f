"""The GPU's attention call, checked on the CPU.

torch's own `varlen_attn` runs, with its checks of the arguments. Only the CUDA kernel under it is replaced, by a
reference that follows FlashAttention's definition.
"""

import pytest

from local_requests import STATED, chat, letter_logprobs, texts_of

pytestmark = pytest.mark.xdist_group("local")
CONVERSATIONS = [chat("Which?"), chat("Which?", "A", "Sure?"), chat("Which of the three is it?")]


def reference_kernel(queries, keys, values, query_bounds, key_bounds, most_queries, most_keys, _, scale, window, *__):
    """Query i of a row sees key j if -right <= (i + keys - queries) - j <= left, where -1 sets no limit."""
    import torch

    assert query_bounds.dtype == key_bounds.dtype == torch.int32
    assert (query_bounds[0], query_bounds[-1]) == (0, len(queries))
    assert (key_bounds[0], key_bounds[-1]) == (0, len(keys))
    assert (most_queries, most_keys) == (query_bounds.diff().max(), key_bounds.diff().max())
    assert queries.stride(-1) == keys.stride(-1) == values.stride(-1) == 1
    left, right = window
    heads_per_key = queries.shape[1] // keys.shape[1]
    keys = keys.repeat_interleave(heads_per_key, dim=1)
    values = values.repeat_interleave(heads_per_key, dim=1)

    outputs = []
    for row in range(len(query_bounds) - 1):
        row_queries = queries[query_bounds[row] : query_bounds[row + 1]]
        row_keys = slice(key_bounds[row], key_bounds[row + 1])
        scores = torch.einsum("qhd,khd->hqk", row_queries, keys[row_keys]) * (scale or queries.shape[2] ** -0.5)
        positions = torch.arange(scores.shape[2])
        query_positions = torch.arange(len(positions) - len(row_queries), len(positions))
        distance = query_positions[:, None] - positions
        if left >= 0:
            scores = scores.masked_fill(distance > left, -torch.inf)
        if right >= 0:
            scores = scores.masked_fill(distance < -right, -torch.inf)
        outputs.append(torch.einsum("hqk,khd->qhd", scores.softmax(dim=2), values[row_keys]))
    return torch.cat(outputs), None, None


@pytest.fixture
def use_kernel(monkeypatch):
    """Make the CPU take the GPU's path, with this function as the kernel."""
    import torch

    from alphalaw.models.local import attention

    def use(kernel):
        monkeypatch.setattr(torch.ops.torch_attn, "_varlen_attn", kernel)
        monkeypatch.setattr(attention, "can_attend_at_once", lambda *_: True)

    return use


@pytest.mark.parametrize("family", ["llama", "gpt2", "mistral", "gemma3_text", "gemma4_text", "granite"])
def test_the_gpu_path_writes_what_the_cpu_path_writes(family, tiny, save, runner, use_kernel):
    model, tokenizer = save(family=family)
    request = {"n": 2, "top_logprobs": 3, **STATED}
    cpu_replies = runner.ask_together(CONVERSATIONS, **request)
    runner.network().batch.restart()

    use_kernel(reference_kernel)
    gpu_replies = runner.ask_together(CONVERSATIONS, **request)

    for conversation, cpu_reply, gpu_reply in zip(CONVERSATIONS, cpu_replies, gpu_replies, strict=True):
        assert texts_of(gpu_reply) == texts_of(cpu_reply)
        expected = tiny.plain_letter_logprobs(model, tokenizer, conversation)
        assert letter_logprobs(gpu_reply) == pytest.approx(expected, abs=1e-3)
        for cpu_choice, gpu_choice in zip(cpu_reply["choices"], gpu_reply["choices"], strict=True):
            cpu_logprobs = [position["logprob"] for position in cpu_choice["logprobs"]["content"]]
            gpu_logprobs = [position["logprob"] for position in gpu_choice["logprobs"]["content"]]
            assert gpu_logprobs == pytest.approx(cpu_logprobs, abs=1e-3)


def test_the_number_of_kernel_calls_does_not_grow_with_the_rows(save, runner, use_kernel):
    model, _ = save()
    runner.ask(chat("Warm up"))
    calls = []

    def counting_kernel(*arguments):
        calls.append(arguments)
        return reference_kernel(*arguments)

    use_kernel(counting_kernel)
    runner.ask_together([chat(f"{number}?") for number in range(20)], max_tokens=3, temperature=0)
    assert len(calls) == 3 * model.config.num_hidden_layers


def kernel_without_windows(*arguments):
    *leading, (_, right) = arguments[:10]
    return reference_kernel(*leading, (-1, right))


def kernel_for_newer_gpus(*_):
    raise RuntimeError("FlashAttention only supports Ampere GPUs or newer.")


@pytest.mark.parametrize(
    ("kernel", "fault"),
    [
        (reference_kernel, None),
        (kernel_without_windows, "its result differs from that of plain attention."),
        (kernel_for_newer_gpus, "FlashAttention only supports Ampere GPUs or newer."),
    ],
)
def test_a_kernel_that_is_wrong_or_missing_is_noticed_before_use(kernel, fault, use_kernel):
    import torch

    from alphalaw.models.local.attention import find_kernel_fault

    use_kernel(kernel)
    assert find_kernel_fault(torch.device("cpu"), torch.float32, heads=4, key_heads=2, width=8) == fault
