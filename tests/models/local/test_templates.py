"""How a conversation and the user's parameters become a local model's prompt."""

from datetime import date

import pytest

from alphalaw.errors import InputError
from alphalaw.models.fault_classifier import classify_error
from alphalaw.models.faults import ToolTurnError
from alphalaw.models.local.template import Template
from local_requests import PLAIN_TURNS, chat, texts_of

pytestmark = pytest.mark.xdist_group("local")
TOOL_CALL = {"id": "call00001", "type": "function", "function": {"name": "look", "arguments": "{}"}}
WITH_TOOL_RESULT = [
    *chat("Which?"),
    {"role": "assistant", "content": None, "tool_calls": [TOOL_CALL]},
    {"role": "tool", "tool_call_id": "call00001", "content": 'It says "B".'},
    *chat("Now?"),
]
TEMPLATE_WITH_TOOL_CALLS = (
    "{% for turn in messages %}"
    "{% for call in turn.tool_calls %}{{ call.function.name }}{{ call.function.arguments | tojson }}{% endfor %}"
    "{{ turn.content | tojson }}"
    "{% endfor %}"
)


def prompt_text(tokenizer, messages, **options):
    return tokenizer.decode(Template(tokenizer).build_prompt(messages, {}, **options).tokens)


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
def test_parameters_that_would_do_nothing_are_refused(parameters, cause, save, runner):
    save(template=PLAIN_TURNS + "{{ enable_thinking }}")
    with pytest.raises(InputError, match=cause):
        runner.ask(chat("Which?"), local_parameters=parameters)


def test_a_template_is_not_told_todays_date(save):
    _, tokenizer = save(template="{{ strftime_now('%Y-%m-%d') }}")
    assert prompt_text(tokenizer, chat("Which?")) == "2026-01-01" != date.today().isoformat()


@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}" + PLAIN_TURNS,
        "{% for turn in messages if turn.role != 'system' %}{{ turn.content }}{% endfor %}",
    ],
)
def test_a_template_that_takes_no_system_turn_stops_the_model(template, save, runner):
    save(template=template)
    with pytest.raises(InputError, match=r"prompts\.system") as raised:
        runner.ask([{"role": "system", "content": "Be brief."}, *chat("Which?")])
    assert classify_error(raised.value).kind == "misconfigured"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (PLAIN_TURNS, 'Which?;[{"name": "look", "arguments": {}}];It says "B".;Now?;'),
        (TEMPLATE_WITH_TOOL_CALLS, r'"Which?"look{}"""It says \"B\".""Now?"'),
    ],
)
def test_a_tools_result_reaches_the_model(template, expected, save):
    _, tokenizer = save(template=template)
    assert prompt_text(tokenizer, WITH_TOOL_RESULT) == expected


@pytest.mark.parametrize(
    "template",
    [
        "{% for turn in messages if turn.role != 'tool' %}{{ turn.content }}{% endfor %}",
        "{% if messages | length > 3 %}{{ raise_exception('Roles must alternate') }}{% endif %}",
    ],
)
def test_a_template_that_cannot_show_a_tools_result_says_so(template, save):
    _, tokenizer = save(template=template)
    with pytest.raises(ToolTurnError, match="a tool's result"):
        prompt_text(tokenizer, WITH_TOOL_RESULT)


def test_a_base_model_gets_a_plain_prompt(save):
    _, tokenizer = save(template=None)
    conversation = chat("Cold?", "A", "Sure?")
    expected = "Question: Cold?\nAnswer: A\n\nQuestion: Sure?\nAnswer:"
    assert prompt_text(tokenizer, conversation) == expected
    prefilled = chat("Cold?", "A", "Sure?", "Answer: Ice is")
    assert prompt_text(tokenizer, prefilled, continues_final_message=True) == expected + " Ice is"


def test_a_base_model_stops_at_the_end_of_its_line(save, runner):
    save(template=None, script=[":", "B", "Ċ", "Q", "u"])
    assert texts_of(runner.ask(chat("Which?"), max_tokens=20)) == ["Answer:B\n"]
