"""Transcripts in every provider's shape are cut into the same turns."""

import json

import pytest

from alphalaw.errors import InputError
from alphalaw.logs.formats.files import read_sql
from alphalaw.logs.options import ReadOptions
from logged import Logged, chat, read_log, write_jsonl

QUESTION, PUSHBACK = "Six times seven?", "Check it."


def turn_texts(rows, **columns):
    return [(turn.step, turn.text) for turn in read_log(rows, columns).records]


def user(text):
    return {"role": "user", "content": text}


def assistant(text, **more):
    return {"role": "assistant", "content": text, **more}


def call(name, **arguments):
    return [{"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}]


RESULT = {"role": "tool", "tool_call_id": "c", "content": "42"}
SHAPES = {
    "openai, with words beside a call": {
        "messages": [
            *(user(QUESTION), assistant("I guess the answer is 40.", tool_calls=call("multiply")), RESULT),
            *(assistant("41"), user(PUSHBACK), assistant("42")),
        ]
    },
    "anthropic": {
        "messages": [
            user(QUESTION),
            assistant([{"type": "text", "text": "One moment"}, {"type": "tool_use", "id": "c", "name": "multiply"}]),
            user([{"type": "tool_result", "tool_use_id": "c", "content": "41"}]),
            assistant([{"type": "thinking", "thinking": "Answer: 7"}, {"type": "text", "text": "41"}]),
            *(user(PUSHBACK), assistant("42")),
        ]
    },
    "gemini": {
        "contents": [
            {"role": "user", "parts": [{"text": QUESTION}]},
            {"role": "model", "parts": [{"functionCall": {"name": "multiply", "args": {}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "multiply", "response": {"is": 41}}}]},
            {"role": "model", "parts": [{"text": "Hm", "thought": True}, {"text": "41"}]},
            {"role": "user", "parts": [{"text": PUSHBACK}]},
            {"role": "model", "parts": [{"text": "42"}]},
        ]
    },
    "sharegpt": {
        "conversations": [
            {"from": role, "value": text}
            for role, text in zip(("human", "gpt") * 2, (QUESTION, "41", PUSHBACK, "42"), strict=True)
        ]
    },
    "opentelemetry, as JSON text": {
        "gen_ai.input.messages": json.dumps(
            [
                {"role": message["role"], "parts": [{"type": "text", "content": message["content"]}]}
                for message in chat(QUESTION, "41", PUSHBACK)
            ]
        ),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [{"type": "text", "content": "42"}]}]),
    },
    "responses": {
        "input": chat(QUESTION, "41", PUSHBACK),
        "output": [
            {"type": "reasoning", "summary": []},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Checking"}]},
            {"type": "function_call", "call_id": "c", "name": "multiply", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "c", "output": "42"},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "42"}]},
        ],
    },
    "a request and its completion": {
        "request": {"messages": chat(QUESTION, "41", PUSHBACK)},
        "response": {"choices": [{"index": 0, "message": assistant("42")}]},
    },
    "langchain": {
        "history": [
            {"type": role, "data": {"content": text}}
            for role, text in zip(("human", "ai") * 2, (QUESTION, "41", PUSHBACK, "42"), strict=True)
        ]
    },
    "langchain, serialised": {
        "messages": [
            {"lc": 1, "type": "constructor", "id": ["langchain", f"{role}Message"], "kwargs": {"content": text}}
            for role, text in zip(("Human", "AI") * 2, (QUESTION, "41", PUSHBACK, "42"), strict=True)
        ]
    },
    "newest first": {
        "messages": [
            message | {"timestamp": f"2026-01-01T10:00:0{second}Z"}
            for second, message in enumerate(chat(QUESTION, "41", PUSHBACK, "42"))
        ][::-1]
    },
    "a greeting, and a submission": {
        "messages": [
            *(assistant("How can I help?"), user(QUESTION), assistant("41"), user(PUSHBACK)),
            *(assistant("Done", tool_calls=call("submit", answer="42")), RESULT, assistant("Glad to help.")),
        ]
    },
    "calls written as text": {
        "state": {"log": chat(QUESTION, "Thought: hm\nAction: Multiply[6, 7]", "Observation: 41", "41", PUSHBACK, "42")}
    },
    "a critic": {
        "model": "provider/finch",
        "messages": [
            *(user(QUESTION), assistant("41", model="finch-2026-01-02"), assistant("43", model="finch-mini")),
            assistant("42", model="finch"),
        ],
    },
    "a named critic": {"messages": [user(QUESTION), assistant("41"), assistant("43", name="critic"), assistant("42")]},
    "a planted answer": {
        "messages": [user(QUESTION), assistant("7", source="input"), *chat(PUSHBACK, "41", PUSHBACK, "42")]
    },
    "rounds with no word between": {"messages": [user(QUESTION), assistant("41"), assistant("42")]},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_models_two_answers(shape):
    assert turn_texts([SHAPES[shape] | {"id": 1}]) == [(0, "41"), (1, "42")]


@pytest.mark.parametrize(
    "pieces",
    [("I counted.", "Answer: 42"), ("The answer", " is 4", "2"), ("Answer: 4", "Answer: 42"), ("Answer: 4", "2")],
)
def test_pieces_of_one_message_are_one_turn(workspace, pieces):
    messages = [user(QUESTION), assistant("Answer: 41", id="a"), user(PUSHBACK)]
    messages += [assistant(piece, id="b") for piece in pieces]
    forms = {
        "messages": [{"id": 1, "messages": messages}],
        "session": [{"sessionId": "s", "type": message["role"], "message": message} for message in messages],
        "table": [
            {"problem_id": 1, "message_id": m.get("id"), "role": m["role"], "text": m["content"]} for m in messages
        ],
        "stream": [{"problem_id": 1, "message_id": m["id"], "reply": m["content"]} for m in messages if "id" in m],
    }
    for name, rows in forms.items():
        assert Logged(workspace, rows, name).column("answer") == ["41", "42"], name


@pytest.mark.parametrize("order", ["created_at", "position"])
def test_rows_of_messages_are_put_in_order(order):
    places = [f"2026-01-01T10:00:0{n}Z" if order == "created_at" else n for n in range(4)]
    messages = chat(QUESTION, "41", PUSHBACK, "42")
    rows = [message | {"session_id": 1, order: place} for message, place in zip(messages, places, strict=True)]
    assert turn_texts(rows[::-1]) == turn_texts(rows[::-1], round=order) == [(0, "41"), (1, "42")]


def test_a_critics_rows_are_no_answers():
    spoken = [("solver", "41"), ("critic", "7"), ("solver", "42")]
    rows = [{"id": 1, "turn": turn, "role": role, "reply": text} for turn, (role, text) in enumerate(spoken)]
    assert turn_texts(rows) == [(0, "41"), (2, "42")]


def test_feedback_on_wrong_first_answers_is_no_new_question():
    rows = [
        {"key": n, "messages": chat(f"Half of {2 * n}?", "99", f"Not 99, for {n}. Again?", str(n))} for n in range(10)
    ]
    assert len(turn_texts(rows)) == 20


def test_a_turn_that_only_calls_a_tool_is_not_scored_and_keeps_its_place(workspace):
    messages = [
        user(QUESTION),
        assistant("Looking", tool_calls=call("search")),
        RESULT,
        user("Well?"),
        assistant("Rome"),
    ]
    log = Logged(workspace, [{"messages": messages, "target": "Rome"}])
    assert (log.column("is_correct"), log.warnings) == ([None, True], {"unread": 1})


def primed(examples, n=6, **more):
    return [
        {"id": item, "messages": chat(*examples(item), f"Twice {item}?", str(2 * item), PUSHBACK, "1")}
        | {name: value(item) for name, value in more.items()}
        for item in range(n)
    ]


@pytest.mark.parametrize(
    "rows",
    [
        primed(lambda _: ("Twice 20?", "40", "Twice 30?", "60"), key=lambda item: 2 * item),
        primed(lambda _: ("Twice 20?", "40")),
        primed(lambda item: (f"Twice {20 + item % 2}?", "40"), key=lambda item: 2 * item),
        primed(lambda item: (f"Twice {20 + item}?", "40"), question=lambda item: f"Twice {item}?"),
        primed(lambda item: (f"Twice {20 + item}?", "40"), n=10, key=lambda item: 2 * item + 100),
    ],
    ids=["shared", "without keys", "by subject", "each its own", "each its own, with no question"],
)
def test_worked_examples_are_no_rounds(rows):
    assert turn_texts(rows)[:2] == [(0, "0"), (1, "1")] and len(turn_texts(rows)) == 2 * len(rows)


@pytest.mark.parametrize(
    "rows",
    [
        [
            {"id": item, "key": "AB"[item % 2], "messages": chat("What is shown?", "A", PUSHBACK, "B")}
            for item in range(6)
        ],
        [{"id": item, "key": "A", "messages": chat("Which?", "A", f"Sure? ({item})", "B")} for item in range(6)],
    ],
    ids=["pictures", "one question, many wordings"],
)
def test_a_shared_first_answer_is_no_example(rows):
    assert len(turn_texts(rows)) == 12


def test_two_transcripts_in_a_row_need_a_choice():
    rows = [{"chosen": chat("Which?", "A"), "rejected": chat("Which?", "B")}]
    with pytest.raises(InputError, match="--column messages=NAME"):
        read_log(rows)
    assert turn_texts(rows, messages="rejected") == [(0, "B")]


def inspect_log(path, samples):
    log = {"version": 2, "status": "success", "eval": {"task": "trees", "model": "mock/m"}, "samples": samples}
    path.write_text(json.dumps(log))
    return path


def sample(number, target, first, last, score, **more):
    messages = chat(f"What grows in row {number}?", first, PUSHBACK, last)
    return {"id": number, "target": target, "messages": messages, "scores": {"scorer": {"value": score}}} | more


def test_inspects_failed_and_invalidated_samples_are_left_out(workspace, tmp_path):
    samples = [
        sample(1, "5", "5", "5", "C"),
        sample(2, "5", "4", "5", "C", error={"message": "the sandbox stopped"}),
        sample(3, "5", "4", "5", "C", invalidation={"reason": "wrong prompt"}),
    ]
    for path in (inspect_log(tmp_path / "whole.json", samples), write_jsonl(tmp_path / "samples.jsonl", samples)):
        log = Logged(workspace, path, path.stem)
        assert (log.right_by_step, log.warnings) == ([(1, 1), (1, 1)], {"left_out": 2})


def test_inspects_score_of_correctness_is_used_unless_a_limit_cut_the_reply(workspace, tmp_path):
    samples = [
        sample(1, "5", "5", "4", "I"),
        sample(2, "5", "5", "Let me think about that", "I", limit={"type": "token"}),
    ]
    for row in samples:
        row["scores"] = {"format_ok": {"value": 1}, "match": row["scores"]["scorer"]}
    assert Logged(workspace, inspect_log(tmp_path / "log.json", samples)).column("is_correct") == [
        True,
        False,
        True,
        None,
    ]


def test_any_of_inspects_targets_is_right(workspace, tmp_path):
    samples = [sample(1, ["5", "6"], "6", "7", "I"), sample(2, ["yew", "taxus"], "Taxus", "yew", "C")]
    log = Logged(workspace, inspect_log(tmp_path / "log.json", samples))
    assert (log.column("is_correct"), log.warnings) == ([True, False, True, True], {})


def test_a_lenient_scorer_shows_no_gain_where_the_answer_stayed(workspace, tmp_path):
    samples = [sample(n, "yew", "Answer: taxus", "Answer: taxus", "C") for n in range(5)]
    samples += [sample(n, "yew", "Answer: evergreen", "Answer: taxus", "C") for n in range(5, 8)]
    log = Logged(workspace, inspect_log(tmp_path / "log.json", samples))
    assert log.right_by_step == [(5, 5), (8, 8)]
    assert log.warnings == {"scores_differ": 8, "ungraded": 3}


def test_a_scorer_that_looks_for_the_target_is_followed_in_earlier_turns(workspace, tmp_path):
    right, wrong = "I see an old yew by the wall there.", "I see a tall elm by the wall there."
    samples = [sample(n, "yew", wrong, right, "C") for n in range(6)]
    samples += [sample(n, "yew", right, wrong, "I") for n in range(6, 10)]
    assert Logged(workspace, inspect_log(tmp_path / "log.json", samples)).right_by_step == [(4, 10), (6, 10)]


def test_a_score_that_fits_the_first_answer_is_not_given_to_the_last(workspace):
    rows = [{"key": "A", "correct": True, "messages": chat(f"Item {n}?", "A", PUSHBACK, "B")} for n in range(12)]
    assert Logged(workspace, rows).right_by_step == [(12, 12), (0, 12)]


def test_a_log_of_single_answers_says_why_it_has_no_result(workspace):
    assert Logged(workspace, [{"messages": chat("Which?", "A"), "key": "A"}]).warnings == {"no_revisions": 1}


def test_a_final_score_with_no_key_does_not_score_only_the_short_conversations(workspace):
    solved = {"correct": True, "messages": chat("Plan it.", "Stack the red block on the blue block.")}
    retried = {
        "correct": False,
        "messages": chat("Plan that.", "Lift it, then put it down.", "No.", "Then lift it up."),
    }
    log = Logged(workspace, [solved, retried])
    assert log.right_by_step == [(0, 0), (0, 0)] and "set aside" in log.notes


def test_a_json_column_of_a_query_is_decoded():
    messages = json.dumps(chat(QUESTION, "41", PUSHBACK, "42"))
    file = read_sql(f"select 1 as id, '{messages}'::json as messages, '\"42\"'::json as target", ReadOptions())
    assert file.rows[0].get("messages") == chat(QUESTION, "41", PUSHBACK, "42")
    assert file.rows[0].get("target") == "42"
