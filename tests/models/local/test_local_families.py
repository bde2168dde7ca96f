"""The `local/` provider on tiny models: every family, thinking, chat templates and loading."""

import asyncio
import json
from dataclasses import asdict
from datetime import date

import pytest

from alphalaw.errors import InputError
from alphalaw.models.faults import ToolTurnError
from alphalaw.models.local import families
from alphalaw.models.local.weights import find_weights
from alphalaw.protocol.elicitations import ELICITATIONS

pytestmark = pytest.mark.xdist_group("local")
STATED = {"response_format": {"json_schema": {"schema": {"required": list("ABC")}}}, "max_tokens": 60}
LOGPROBS = {"top_logprobs": 3, "max_tokens": 1}
TURNS = "{% for turn in messages %}{{ turn.content }};{% endfor %}"
SWITCHED = TURNS + "{% if enable_thinking %}?{% else %}<think></think>\n{% endif %}"
THINKER = ["?", "<think>", "h", "m", "</think>", "Ċ", "B", "<end>"]


@pytest.fixture(scope="module")
def provider():
    from alphalaw.models.transport.litellm_client import load_litellm

    load_litellm()
    from alphalaw.models.local.provider import LocalProvider

    return LocalProvider()


@pytest.fixture
def save(tmp_path):
    from tiny_models import save_tiny_model

    return lambda folder=tmp_path, **settings: save_tiny_model(folder, **settings)


@pytest.fixture
def ask(provider, tmp_path):
    """The replies to conversations that are sent together."""

    def ask(*conversations, folder=tmp_path, parameters=None, **sent):
        sent = {"temperature": 1, "seed": 0, "weights": asdict(find_weights(str(folder), "float32"))} | sent
        sent["local_parameters"] = parameters or {}

        async def together():
            return await asyncio.gather(*(provider.acompletion("tiny", each, sent) for each in conversations))

        return [reply.model_dump() for reply in asyncio.run(together())]

    return ask


def chat(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


@pytest.mark.parametrize("family", [*families.PACKED, *families.PADDED])
def test_each_family_equals_a_plain_forward_pass(family, save, ask):
    """Rows of unequal length, forked, with unequal runs of forced tokens, and sharing the start of their prompts."""
    import torch

    model, tokenizer = save(family=family)
    conversations = [chat("Which one?"), chat("Which one?", "A", "Sure?"), chat("Which of the three is it?")]
    replies = ask(*conversations, n=2, top_logprobs=3, temperature=100, **STATED)
    assert len({len(choice["message"]["content"]) for reply in replies for choice in reply["choices"]}) > 1
    for conversation, reply in zip(conversations, replies, strict=True):
        prompt = tokenizer.apply_chat_template(conversation, tokenize=False)
        for choice in reply["choices"]:
            assert ELICITATIONS["stated"].read({"choices": [choice]}, "ABC").fault is None
            tokens = tokenizer.encode(prompt + choice["message"]["content"], add_special_tokens=False)
            with torch.inference_mode():
                plain = model(torch.tensor([tokens])).logits[0].log_softmax(dim=1)[:, tokenizer.encode("ABC")[-3:]]
            for entry in choice["logprobs"]["content"]:
                listed = {each["token"]: each["logprob"] for each in entry["top_logprobs"]}
                # Forced tokens have no entry, so each entry is compared with the position that it fits best.
                assert (plain - torch.tensor([listed[letter] for letter in "ABC"])).abs().amax(dim=1).min() < 1e-3


@pytest.mark.parametrize("family", ["llama", "gptj", "gemma2", "gemma3"])
def test_in_bfloat16_the_head_is_computed_in_float32_from_the_same_weights(family, save, tmp_path):
    import torch

    from alphalaw.models.local.network import Network

    save(family=family)
    network = Network(find_weights(str(tmp_path), "bfloat16"))
    with torch.inference_mode():
        logits = network.start([[20, 30, 40]])[1][0]
        exact = Network(find_weights(str(tmp_path), "float32")).start([[20, 30, 40]])[1][0]
    assert (logits != logits.bfloat16()).float().mean() > 0.95
    assert (logits - exact).abs().max() < 0.15
    assert network.model.get_memory_footprint() == network.nbytes


def test_another_family_is_refused_before_its_weights_are_read(ask, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "mamba"}))
    with pytest.raises(InputError, match=r"type 'mamba'.*--api-base"):
        ask(chat("Which?"), **LOGPROBS)


def test_a_quantised_model_is_refused_before_its_weights_are_read(ask, tmp_path):
    published = {"model_type": "gpt_oss", "quantization_config": {"quant_method": "mxfp4"}}
    (tmp_path / "config.json").write_text(json.dumps(published))
    with pytest.raises(InputError, match=r"quantised.*--api-base"):
        ask(chat("Which?"), **LOGPROBS)


def test_damaged_weights_are_named_and_not_tried_again(save, ask, tmp_path):
    save()
    (tmp_path / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(InputError, match="cannot load it"):
        ask(chat("Which?"), **LOGPROBS)


@pytest.mark.parametrize(
    ("template", "script", "parameters", "thought"),
    [
        (TURNS + "<think>", THINKER, {}, "hm</think>\n"),
        (TURNS + "?", THINKER, {}, "<think>hm</think>\n"),
        (SWITCHED, THINKER, {}, None),
        (SWITCHED, THINKER, {"enable_thinking": True}, "<think>hm</think>\n"),
        (SWITCHED, THINKER, {"chat_template_kwargs": {"enable_thinking": True}}, "<think>hm</think>\n"),
        (
            TURNS + "<|start|>assistant",
            ["t", "x", "<|channel|>", *"final", "<|message|>", "B", "<end>"],
            {},
            "x<|channel|>final<|message|>",
        ),
    ],
)
def test_the_answer_comes_after_the_thinking(template, script, parameters, thought, save, ask):
    save(template=template, script=script)
    for elicitation, sent in (("logprobs", LOGPROBS), ("stated", STATED)):
        (reply,) = ask(chat("Is <think> a tag?"), parameters=parameters, **sent)
        belief = ELICITATIONS[elicitation].read(reply, "ABC")
        assert (reply["choices"][0]["message"].get("reasoning_content"), belief.fault) == (thought, None)
        assert elicitation == "stated" or belief.probabilities[1] > 0.99


def test_thinking_that_does_not_end_gives_no_belief(save, ask):
    save(template=TURNS + "<think>", script=["<think>", "A", "A"])
    for elicitation, sent in (("logprobs", LOGPROBS), ("stated", STATED)):
        (reply,) = ask(chat("Which?"), parameters={"max_thinking_tokens": 5}, **sent)
        assert (ELICITATIONS[elicitation].read(reply, "ABC").fault, reply["usage"]["completion_tokens"]) == (
            "truncated",
            5,
        )


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"top_p": 0.9}, r"no variable 'top_p' \(it has enable_thinking\)"),
        ({"content": "x"}, "no variable 'content'"),
        ({"messages": []}, "no variable 'messages'"),
        ({"max_thinking_tokens": "many"}, "whole number"),
        ({"chat_template_kwargs": True}, "must map"),
    ],
)
def test_parameters_that_would_do_nothing_are_refused(parameters, cause, save, ask):
    save(template=SWITCHED)
    with pytest.raises(InputError, match=cause):
        ask(chat("Which?"), parameters=parameters, **LOGPROBS)


def test_a_template_is_not_told_todays_date(save, ask):
    today = date.today().isoformat()
    is_today = f"strftime_now('%Y-%m-%d') >= '{today}'"
    save(template=f"{{% if {is_today} %}}{{{{ raise_exception('today') }}}}{{% endif %}}" + TURNS)
    assert ask(chat("Which?"), **LOGPROBS)[0]["usage"]["prompt_tokens"] == len("Which?;")


@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('System role not supported') }}{% endif %}" + TURNS,
        "{% for turn in messages if turn.role != 'system' %}{{ turn.content }}{% endfor %}",
    ],
)
def test_a_template_that_takes_no_system_turn_stops_the_model(template, save, ask):
    from alphalaw.models.fault_classifier import classify_error

    save(template=template)
    with pytest.raises(InputError, match=r"prompts\.system") as raised:
        ask([{"role": "system", "content": "Be brief."}, *chat("Which?")], **LOGPROBS)
    assert classify_error(raised.value).kind == "misconfigured"


CALL = {"id": "call00001", "type": "function", "function": {"name": "look", "arguments": "{}"}}
CONSULTED = [
    *chat("Which?"),
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call00001", "content": 'It says "B".'},
    *chat("Now?"),
]
NATIVE_CALLS = """{% for turn in messages %}{% for call in turn.tool_calls %}{{ call.function.name }}\
{{ call.function.arguments | tojson }}{% endfor %}{{ turn.content | tojson }}{% endfor %}"""


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (TURNS, 'Which?;[{"name": "look", "arguments": {}}];It says "B".;Now?;'),
        (NATIVE_CALLS, r'"Which?"look{}"""It says \"B\".""Now?"'),
        ("{% for turn in messages if turn.role != 'tool' %}{{ turn.content }}{% endfor %}", None),
        ("{% if messages | length > 3 %}{{ raise_exception('Roles must alternate') }}{% endif %}", None),
    ],
)
def test_a_tools_result_reaches_the_model_or_is_refused(template, expected, save):
    from alphalaw.models.local.template import Template

    _, tokenizer = save(template=template)
    if expected:
        assert tokenizer.decode(Template(tokenizer).prompt(CONSULTED, {}).tokens) == expected
    else:
        with pytest.raises(ToolTurnError, match="a tool's result"):
            Template(tokenizer).prompt(CONSULTED, {})


def test_a_model_and_its_judge_stay_loaded_and_a_finished_model_does_not(save, ask, tmp_path, monkeypatch):
    from transformers import AutoModelForCausalLM

    loads, load = [], AutoModelForCausalLM.from_pretrained
    monkeypatch.setattr(
        AutoModelForCausalLM, "from_pretrained", lambda path, **more: loads.append(path[-1]) or load(path, **more)
    )
    for name in "abj":
        save(tmp_path / name)
    for name in "ajajajbjbjbabjabj":
        ask(chat("Which?"), folder=tmp_path / name, **LOGPROBS)
    assert "".join(loads) == "ajabja"
