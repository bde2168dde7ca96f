"""`read_conversations` gives the same conversations whichever program recorded them.

The files in traces/ were written by the real libraries, from the conversations in traces/chat.jsonl.
"""

import json
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from alphalaw.errors import InputError
from alphalaw.logs.formats import batches
from alphalaw.logs.read_conversations import read_conversations
from logged import Logged, chat, read_log, write_jsonl
from logs.traces.make_traces import MODEL, list_calls

TRACES = Path(__file__).parent / "traces"
SPAN_FILES = [
    "opentelemetry.otlp.jsonl",
    "opentelemetry.console.json",
    "openinference.otlp.jsonl",
    "openinference.console.json",
]
RECORDED_FILES = [*SPAN_FILES, "opentelemetry_events.otlp.jsonl", "scout.parquet"]


def read(*paths, **options):
    return read_conversations(paths, **options).conversations


def contents(conversations):
    return [[message.in_openai_shape() for message in conversation.messages] for conversation in conversations]


def texts(conversations):
    return [[message.text for message in conversation.messages] for conversation in conversations]


def ids(conversations):
    return [conversation.id for conversation in conversations]


@pytest.fixture
def plain():
    return read(TRACES / "chat.jsonl")


def test_a_chat_file_gives_each_conversation_with_its_id_model_and_system_prompt(plain):
    assert ids(plain) == ["tulips", "ferns", "roses"]
    assert [conversation.model for conversation in plain] == ["finch"] * 3
    assert [conversation.system_prompt for conversation in plain] == ["You help in a garden centre."] * 2 + [""]
    assert texts(plain)[2] == ["Blühen Rosen im Schatten?", "Kaum.", "Doch! 🌹", "Nur wenige Sorten."]
    call, result = plain[1].messages[4:6]
    assert (call.tool_calls[0].name, call.tool_calls[0].arguments) == ("stock", '{"aisle": 4}')
    assert (result.role, result.name, result.text) == ("tool", "stock", "12 ferns")


@pytest.mark.parametrize("name", RECORDED_FILES)
def test_the_real_libraries_files_give_the_same_conversations_as_the_chat_file(plain, name):
    conversations = read(TRACES / name)
    assert contents(conversations) == contents(plain)
    assert all(conversation.started_at for conversation in conversations)
    assert len(set(ids(conversations))) == 3


@pytest.mark.parametrize("name", SPAN_FILES)
def test_a_trace_names_its_model_and_says_what_was_left_out(name):
    log = read_conversations([TRACES / name])
    assert {conversation.model for conversation in log.conversations} == {"finch"}
    assert log.notes[0] == "9 calls were joined into 3 conversations."
    assert log.notes[1].startswith("2 of 11 calls are left out, because their reply was regenerated")


@pytest.mark.parametrize("name", RECORDED_FILES)
def test_import_finds_the_same_turns_in_the_real_libraries_files(name):
    replies = [turn.reply for turn in read_log(TRACES / name).records]
    assert replies == [turn.reply for turn in read_log(TRACES / "chat.jsonl").records]
    assert len(replies) == 8


def observations():
    """The made-up calls as Langfuse's observations, newest first."""
    rows = []
    for number, (session, prompt, reply) in enumerate(list_calls()):
        about = {"traceId": f"t{number}", "sessionId": session, "startTime": f"2027-01-02T09:00:{number:02}Z"}
        call = {"model": MODEL, "input": json.dumps(prompt), "output": json.dumps(reply)}
        rows.append(about | {"id": f"s{number}", "type": "SPAN", "input": "a request", "output": "a page"})
        rows.append(about | {"id": f"g{number}", "type": "GENERATION"} | call)
    return rows[::-1]


def langfuse_traces():
    traces = {}
    for row in observations():
        session = row.pop("sessionId")
        trace = traces.setdefault(row["traceId"], {"id": row["traceId"], "sessionId": session, "observations": []})
        trace["observations"].append(row)
    return list(traces.values())


def phoenix_rows():
    """The made-up calls as the rows of Phoenix's data frame, which gathers the numbered attributes into lists."""

    def flat(message):
        calls = [
            {"tool_call.id": call["id"]}
            | {f"tool_call.function.{name}": value for name, value in call["function"].items()}
            for call in message.get("tool_calls", [])
        ]
        return {f"message.{name}": value for name, value in (message | {"tool_calls": calls}).items()}

    return [
        {
            "context.span_id": f"s{number}",
            "attributes.session.id": session,
            "attributes.llm.input_messages": [flat(message) for message in prompt],
            "attributes.llm.output_messages": [flat(reply)],
            "start_time": f"2027-01-02 09:00:{number:02}+00:00",
        }
        for number, (session, prompt, reply) in enumerate(list_calls())
    ]


def requests_and_responses():
    return [
        {
            "session_id": session,
            "created": 1798880400 + number,
            "request": {"model": MODEL, "messages": prompt},
            "response": {"choices": [{"message": reply}]},
        }
        for number, (session, prompt, reply) in enumerate(list_calls())
    ]


@pytest.mark.parametrize("make_rows", [observations, langfuse_traces, phoenix_rows, requests_and_responses])
@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_exports_with_sessions_give_the_same_conversations_and_ids(plain, tmp_path, make_rows, suffix):
    path = tmp_path / f"export{suffix}"
    if suffix == ".csv":
        pd.DataFrame(make_rows()).to_csv(path, index=False)
    else:
        write_jsonl(path, make_rows())
    conversations = read(path)
    assert contents(conversations) == contents(plain)
    assert ids(conversations) == ids(plain)


def test_a_page_of_langfuses_api_is_read(plain, tmp_path):
    path = write_jsonl(tmp_path / "page.json", [{"data": observations(), "meta": {"page": 1}}])
    assert contents(read(path)) == contents(plain)


def span(second, *words, session=None, parent=None, **attributes):
    """A call at this second, whose last words are the reply."""
    *prompt, reply = chat(*words)
    attributes |= {
        "gen_ai.input.messages": json.dumps(prompt),
        "gen_ai.output.messages": json.dumps([reply]),
        "gen_ai.conversation.id": session,
    }
    return {"span_id": f"s{second}", "parent_id": parent, "start_time": 1798880400 + second, "attributes": attributes}


JOINS = {
    "a last reply that was regenerated": (
        [span(0, "Q", "A"), span(1, "Q", "A", "Sure?", "Yes"), span(2, "Q", "A", "Sure?", "No")],
        [["Q", "A", "Sure?", "No"]],
    ),
    "going on from the earlier of two replies": (
        [
            span(0, "Q", "A"),
            span(1, "Q", "A", "Sure?", "Yes"),
            span(2, "Q", "A", "Sure?", "No"),
            span(3, "Q", "A", "Sure?", "Yes", "Thanks", "Bye"),
        ],
        [["Q", "A", "Sure?", "Yes", "Thanks", "Bye"]],
    ),
    "two users with the same opening at once": (
        [span(0, "Q", "A"), span(1, "Q", "A"), span(2, "Q", "A", "Sure?", "Yes"), span(3, "Q", "A", "Why?", "So")],
        [["Q", "A", "Why?", "So"], ["Q", "A", "Sure?", "Yes"]],
    ),
    "another user with the same question an hour before": (
        [span(0, "Q", "A"), span(3600, "Q", "B"), span(3601, "Q", "B", "Sure?", "Yes")],
        [["Q", "A"], ["Q", "B", "Sure?", "Yes"]],
    ),
    "the same words in another session": (
        [span(0, "Q", "A", session="a"), span(1, "Q", "A", "Sure?", "Yes", session="b")],
        [["Q", "A"], ["Q", "A", "Sure?", "Yes"]],
    ),
    "a call that was not recorded": (
        [span(0, "Q", "A"), span(2, "Q", "A", "Sure?", "Yes", "Why?", "So")],
        [["Q", "A", "Sure?", "Yes", "Why?", "So"]],
    ),
    "a history that drops its oldest messages": (
        [
            span(0, "Q", "A", session="a"),
            span(1, "Q", "A", "Sure?", "Yes", session="a"),
            span(2, "Sure?", "Yes", "Why?", "So", session="a"),
        ],
        [["Q", "A", "Sure?", "Yes", "Why?", "So"]],
    ),
    "a call that two tracers recorded": ([span(0, "Q", "A"), span(1, "Q", "A", parent="s0")], [["Q", "A"]]),
    "an agent's span around its call": (
        [span(0, "Q", "A", **{"gen_ai.operation.name": "invoke_agent"}), span(1, "Q", "A")],
        [["Q", "A"]],
    ),
}


@pytest.mark.parametrize("case", JOINS)
def test_calls_are_joined_whatever_their_order_in_the_file(tmp_path, case):
    spans, expected = JOINS[case]
    assert texts(read(write_jsonl(tmp_path / "forwards.jsonl", spans))) == expected
    assert texts(read(write_jsonl(tmp_path / "backwards.jsonl", spans[::-1]))) == expected


def test_calls_are_joined_across_files_that_overlap(tmp_path):
    monday = write_jsonl(tmp_path / "monday.jsonl", [span(0, "Q", "A")])
    tuesday = write_jsonl(tmp_path / "tuesday.jsonl", [span(0, "Q", "A"), span(1, "Q", "A", "Sure?", "Yes")])
    assert texts(read(monday, tuesday)) == [["Q", "A", "Sure?", "Yes"]]


def test_import_reads_the_key_from_a_spans_attributes(workspace):
    spans = [span(0, "6 x 7?", "41", ground_truth="42"), span(1, "6 x 7?", "41", "Sure?", "42")]
    assert Logged(workspace, spans).column("is_correct") == [False, True]


def test_a_trace_without_messages_says_how_to_record_them(tmp_path):
    path = write_jsonl(tmp_path / "spans.jsonl", [{"span_id": "1", "attributes": {"gen_ai.request.model": "m"}}])
    for reader in (read, read_log):
        with pytest.raises(InputError, match="CAPTURE_MESSAGE_CONTENT"):
            reader(path)


def test_a_prompt_that_the_tracer_cut_short_is_refused_with_its_line(tmp_path):
    cut = span(1, "Q", "A")
    cut["attributes"]["gen_ai.input.messages"] = '[{"role": "user", "con'
    with pytest.raises(InputError, match="line 2: the prompt of a call must be a list of messages"):
        read(write_jsonl(tmp_path / "spans.jsonl", [span(0, "Q", "A"), cut]))


def test_a_failed_call_is_counted(tmp_path):
    failed = span(1, "Q", "A", "Sure?", "Yes")
    del failed["attributes"]["gen_ai.output.messages"]
    log = read_conversations([write_jsonl(tmp_path / "spans.jsonl", [span(0, "Q", "A"), failed])])
    assert texts(log.conversations) == [["Q", "A"]]
    assert log.notes == ["Calls that have no reply are left out. The log has 1."]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([span(0, "Q", "A")], [span(0, "Q", "A"), span(1, "Q", "A", "Sure?", "Yes"), span(2, "Other", "B")]),
        ([{"messages": chat("Q", "A")}], [{"messages": chat("Q", "A", "Sure?", "Yes")}, {"messages": chat("Q", "A")}]),
        ([{"id": 7, "messages": chat("Q", "A")}], [{"id": 7, "messages": chat(word, "A")} for word in ("Q", "Other")]),
    ],
    ids=["a trace", "no ids", "one id used twice"],
)
def test_an_id_stays_when_the_log_grows_and_is_renamed(tmp_path, before, after):
    (old_id,) = ids(read(write_jsonl(tmp_path / "before.jsonl", before)))
    first_id, second_id = ids(read(write_jsonl(tmp_path / "after.jsonl", after)))
    assert first_id == old_id != second_id


def test_a_conversation_that_was_exported_twice_counts_once(tmp_path):
    rows = [{"id": 7, "messages": chat("Q", "A")}, {"id": 7, "messages": chat("Q", "A", "Sure?", "Yes")}]
    assert texts(read(write_jsonl(tmp_path / "chats.jsonl", rows))) == [["Q", "A", "Sure?", "Yes"]]


def test_a_system_prompt_beside_the_messages_is_read(tmp_path):
    row = {"system": [{"type": "text", "text": "Be brief."}], "messages": chat("Q", "A")}
    assert read(write_jsonl(tmp_path / "chats.jsonl", [row]))[0].system_prompt == "Be brief."


def test_a_window_keeps_the_conversations_that_began_in_it(tmp_path):
    rows = [{"id": day, "created_at": f"2027-01-0{day}T10:00Z", "messages": chat("Q", "A")} for day in (1, 2, 3)]
    path = write_jsonl(tmp_path / "chats.jsonl", rows)
    (conversation,) = read(path, since="2027-01-02", until="2027-01-03")
    assert (conversation.id, conversation.started_at) == ("2", datetime(2027, 1, 2, 10, tzinfo=UTC))
    with pytest.raises(InputError, match="line 1: this conversation has no time"):
        read(TRACES / "chat.jsonl", since="yesterday")


def test_a_file_of_something_else_is_refused_with_its_columns(tmp_path):
    with pytest.raises(InputError, match=r"holds no transcripts: none of its columns \(id, price\)"):
        read(write_jsonl(tmp_path / "prices.jsonl", [{"id": 1, "price": 3}]))


def test_a_log_in_which_the_assistant_never_speaks_is_refused(tmp_path):
    rows = [{"messages": [{"role": "user", "content": "Q"}, {"role": "Robin", "content": "A"}]}]
    with pytest.raises(InputError, match="No conversation in the log has a reply"):
        read(write_jsonl(tmp_path / "chats.jsonl", rows))


def session_line(number, parent, role, content, message_id=None, **more):
    message = {"role": role, "content": content, "id": message_id, "model": "finch" if message_id else None}
    return {"type": role, "sessionId": "s", "uuid": f"u{number}", "parentUuid": f"u{parent}", "message": message} | more


def test_a_claude_code_session_gives_what_the_user_and_the_agent_said(tmp_path):
    lines = [
        {"type": "summary", "summary": "A bug"},
        session_line(1, 0, "user", "<command-name>/clear</command-name>"),
        session_line(2, 1, "user", "Fix it."),
        session_line(3, 2, "assistant", [{"type": "thinking", "thinking": "Hm."}], "m1"),
        session_line(4, 3, "assistant", [{"type": "tool_use", "id": "c", "name": "edit", "input": {}}], "m1"),
        session_line(5, 0, "user", "Search the tests.", isSidechain=True),
        session_line(6, 4, "user", [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]),
        session_line(7, 6, "assistant", "Fixed.", "m2"),
        session_line(8, 7, "user", "Thanks"),
        session_line(9, 8, "assistant", "Welcome.", "m3"),
        session_line(10, 7, "user", "No, it is not."),
        session_line(11, 10, "assistant", "You are right.", "m4"),
    ]
    path = write_jsonl(tmp_path / "session.jsonl", lines)
    (conversation,) = read(path)
    assert (conversation.id, conversation.model) == ("s", "finch")
    assert [(message.role, message.text or message.thinking) for message in conversation.messages[1:]] == [
        ("user", "Fix it."),
        ("assistant", "Hm."),
        ("tool", "ok"),
        ("assistant", "Fixed."),
        ("user", "No, it is not."),
        ("assistant", "You are right."),
    ]
    assert conversation.messages[0].role == "system"
    assert [turn.reply for turn in read_log(path).records] == ["Fixed.", "You are right."]


def test_a_codex_session_gives_each_message_once(tmp_path):
    lines = [("session_meta", {"id": "s"}), ("turn_context", {"model": "finch"})]
    for message in chat("Fix it.", "Fixed."):
        lines.append(("response_item", message | {"type": "message"}))
        lines.append(("event_msg", {"type": "agent_message", "message": message["content"]}))
    path = write_jsonl(tmp_path / "rollout.jsonl", [{"type": kind, "payload": payload} for kind, payload in lines])
    conversations = read(path)
    assert texts(conversations) == [["Fix it.", "Fixed."]]
    assert (conversations[0].id, conversations[0].model) == ("s", "finch")


@pytest.mark.parametrize("name", ["chat.jsonl", "opentelemetry.console.json", "openinference.otlp.jsonl"])
def test_reading_in_batches_changes_nothing(monkeypatch, name):
    whole = read(TRACES / name)
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 100)
    assert read(TRACES / name) == whole


def test_a_later_batch_names_the_right_line_and_leaves_a_half_written_one(monkeypatch, tmp_path):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 100)
    path = write_jsonl(tmp_path / "chats.jsonl", [{"id": number, "messages": chat("Q", "A")} for number in range(9)])
    path.write_text(path.read_text() + '{"id": 9, "mess')
    log = read_conversations([path])
    assert len(log.conversations) == 9
    assert "line 10, seems to be half written" in log.notes[0]
    path.write_text(path.read_text() + "\n")
    with pytest.raises(InputError, match="line 10: this is not valid JSON"):
        read(path)
