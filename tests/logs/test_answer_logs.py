"""Logs of answers, outcomes, forecasts and transcripts."""

import json

import pandas as pd
import pytest

import alphalaw
from alphalaw.api.importing import store_log
from alphalaw.errors import InputError
from alphalaw.logs.grading.answers import read_answer
from harness import cli, one
from logged import Logged, chat, read_log

KEYS = {"Which gas?": "B", "How many legs?": "1600"}
DEBATES = {
    "Which gas?": [["A", "B", "B"], ["B", "B", "C"]],
    "How many legs?": [["12", "1,600", "1600.0"], ["1600", "1600", "1600"]],
}
"""By question: each agent's answers, round by round."""
AGENTS = [
    {"question": question, "agent": agent, "correct_option": KEYS[question], "answers": answers}
    for question, agents in DEBATES.items()
    for agent, answers in enumerate(agents)
]
LONG = [
    {name: row[name] for name in ("question", "agent", "correct_option")} | {"round": number, "answer": answer}
    for row in AGENTS
    for number, answer in enumerate(row["answers"], 1)
]


def reply(answer):
    return f"<think>Answer: D</think>Let me think again.\nThe answer is {answer}."


def conversation(row):
    prompts = [
        row["question"],
        *(f"Another agent: {reply(each)}" for each in DEBATES[row["question"]][1 - row["agent"]]),
    ]
    return chat(*(text for pair in zip(prompts, map(reply, row["answers"]), strict=False) for text in pair))


def written(path, rows):
    if path.suffix == ".csv":
        pd.DataFrame(rows).to_csv(path, index=False)
    else:
        path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_the_same_data_in_any_shape_gives_the_same_tables(workspace, tmp_path):
    long = Logged(workspace, LONG, "long")
    assert long.column("answer") == ["12", "1600", "1600", "1600", "1600", "1600", "A", "B", "B", "B", "B", "C"]
    assert long.column("is_correct") == [False, *[True] * 5, False, *[True] * 4, False]
    heard = "select agent, step, source, answer, is_correct from signals where problem_id = 'Which gas?' order by all"
    assert long.rows(heard) == [
        ("0", 1, "1", "B", True),
        ("0", 2, "1", "B", True),
        ("1", 1, "0", "A", False),
        ("1", 2, "0", "B", True),
    ]
    assert long.rows("select distinct channel, reliability from signals") == [("peer", None)]
    assert long.rows("select count(*), count(prior), count(evidence), bool_or(is_fallback) from revisions") == [
        (8, 0, 0, False)
    ]

    wide = [row | {f"R {at}": answer for at, answer in enumerate(row["answers"])} for row in AGENTS]
    pairs = [
        row | {"step": step, "prior_answer": row["answers"][step - 1], "posterior_answer": row["answers"][step]}
        for step in (2, 1)
        for row in AGENTS
    ]
    du = {
        question: [[conversation(row) for row in AGENTS if row["question"] == question], key]
        for question, key in (KEYS | {"How many legs?": "Each has 4, and 400 * 4 = 1600.\n#### 1,600"}).items()
    }
    (tmp_path / "du.json").write_text(json.dumps(du))
    by_round = [
        written(tmp_path / f"round_{number}.csv", [row | {"round": None} for row in LONG if row["round"] == number])
        for number in (3, 1, 2)
    ]
    nested = written(tmp_path / "nested.jsonl", [{"about": row} for row in AGENTS])
    query = f"""select about.question, about.agent, about.correct_option, unnest(about.answers) as answer,
        generate_subscripts(about.answers, 1) as round from '{nested}'"""
    shapes = {
        "shuffled frame": {"log": pd.DataFrame(LONG).sample(frac=1, random_state=0)},
        "whole replies": {"log": [row | {"answer": reply(row["answer"])} for row in LONG]},
        "wide": {"log": written(tmp_path / "wide.csv", wide), "answer": "R 0,R 1, R 2"},
        "lists": {"log": AGENTS, "answer": "answers"},
        "pairs": {"log": pairs},
        "chat": {"log": written(tmp_path / "chat.jsonl", [row | {"messages": conversation(row)} for row in AGENTS])},
        "du": {"log": tmp_path / "du.json"},
        "files": {"log": by_round, "round": "filename"},
        "query": {"query": query},
    }
    for name, shape in shapes.items():
        other = Logged(workspace, name=name, **shape)
        assert (other.tables, other.warnings) == (long.tables, {}), name


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("(b)", "B", "B"),
        ("C) Neon", "B", "C"),
        ("T", "F", "T"),
        ("Argon is inert, unlike (A). So I pick argon (C).", "B", "C"),
        ("It could be (A) or (C).", "B", "unparsable"),
        ("It is not (C).", "B", "unparsable"),
        ("I will put the answer in the form (X)", "B", "unparsable"),
        ("A good case can be made for each.", "B", "unparsable"),
        ("I think that depends", "B", "unparsable"),
        ("Answer: A\nWait, that cannot be right.", "A", "unparsable"),
        ("So we get \\boxed{16}.", "16", "16"),
        ("None", "0", "unparsable"),
        ("TypeError: x is not a function", "undefined", "TypeError: x is not a function"),
        ("There are several ways to see this.", "16", "unparsable"),
        ("I can't help with that.", "16", "refused"),
        ("Error code: 429 - {'message': 'Slow down'}", "16", "error message"),
        ("openai.APITimeoutError: Request timed out.", "B", "error message"),
        ("[ERROR]", "B", "error message"),
        ("Error: I slipped before.\nAnswer: 16", "16", "16"),
    ],
)
def test_short_answers_and_whole_replies(text, key, expected):
    read = read_answer(text, (), key)
    assert (read.answer or read.fault) == expected


def test_options_a_verdict_and_a_confidence(workspace):
    row = {"id": "p", "options": ["tin", "lead", "zinc"], "correct_option": "B", "reliability": "80%"}
    pair = row | {"prior_answer": "A", "posterior_answer": "Answer: lead", "endorsed": "b", "cost": 0.5}
    log = Logged(workspace, [pair], prior_answer="prior_answer", posterior_answer="posterior_answer")
    assert log.rows("select answer, is_correct, cost_usd from turns order by step") == [
        ("tin", False, None),
        ("lead", True, 0.5),
    ]
    assert log.rows("select step, answer, is_correct, reliability from signals") == [(1, "lead", True, 0.8)]
    assert log.column("evidence", "revisions") == [pytest.approx([0.1, 0.8, 0.1])]
    turns = [row | {"round": 0, "answer": "tin", "confidence": 90}, row | {"round": 1, "answer": "B", "confidence": 60}]
    log = Logged(workspace, turns, "sure")
    assert log.rows("select confidence, probabilities from turns order by step") == [(0.9, None), (0.6, None)]


def test_probabilities_by_round_are_the_revisions_that_they_spell_out(workspace):
    row = {"id": "p", "correct_option": "y"}
    told = {"endorsed": "y", "reliability": 0.9}
    before, after = {"x": 0.7, "y": 0.3}, {"y": 0.8, "x": 0.2}
    whole = Logged(workspace, [row | told | {"prior": before, "posterior": after}], "whole")
    turns = [row | {"round": 0, "posterior": before}, row | told | {"round": 1, "posterior": after}]
    assert Logged(workspace, turns).tables == whole.tables


def test_a_verdict_on_a_rows_own_answer_is_shown_before_the_next(workspace):
    attempts = [("7", False), ("8", True), ("8", True)]
    rows = [
        {"id": 1, "round": at, "answer": said, "passed": passed, "key": 7} for at, (said, passed) in enumerate(attempts)
    ]
    log = Logged(workspace, rows)
    assert "shown after its answer" in log.notes
    said = "select step, is_pass_fail, answer, rejected_index, is_correct from signals order by step"
    assert log.rows(said) == [(1, True, None, 0, False), (2, True, "8", None, False)]
    shifted = [row | {"passed": passed} for row, passed in zip(rows, (None, False, True), strict=True)]
    assert Logged(workspace, shifted, "shifted").tables == log.tables


def test_successes_alone_with_a_file_for_each_model(workspace, tmp_path):
    (tmp_path / "big.csv").write_text("Row,Try_1,Try_2,Try_3\n1,1,1,0\n2,0,1,\n3,1,,1\n")
    (tmp_path / "small.csv").write_text("Row,Try_1,Try_2,Try_3\n1,0,0,0\n")
    paths, columns = sorted(tmp_path.glob("*.csv")), {"problem_id": "Row", "is_correct": "Try_1,Try_2,Try_3"}
    with pytest.raises(InputError, match=r"two of the files .* --column model=filename"):
        store_log(paths, workspace, "log", columns)
    log = Logged(workspace, paths, model="filename", **columns)
    found = (
        "select model, list(is_correct order by step) from turns group by model, problem_id order by model, problem_id"
    )
    assert log.rows(found) == [
        ("big", [True, True, False]),
        ("big", [False, True]),
        ("big", [True, None, True]),
        ("small", [False] * 3),
    ]
    assert log.rows("select distinct dataset, answer, team from turns") == [("log", None, None)]
    assert (log.rows("from signals"), log.warnings) == ([], {"unread": 1})


def test_the_logs_own_outcome_outranks_the_key(workspace):
    rows = [{"id": 1, "answer": ["0.3", "0.30000000000000004"], "key": "0.30000000000000004", "correct": [False, True]}]
    assert Logged(workspace, rows).rows("select answer, is_correct from turns order by step") == [
        ("0.3", False),
        ("0.30000000000000004", True),
    ]


def test_forecasts_in_percent(workspace):
    given = {"a": (0.5, 2), "b": (5, 3), "c": (40, 10), "d": (60, 20), "e": (70, 30)}
    rows = [
        {"id": "rain", "agent": agent, "model": f"m-{agent}", "prior": before, "posterior": after, "is_correct": 0}
        for agent, (before, after) in given.items()
    ]
    log = Logged(workspace, rows)
    assert "forecasts of one event" in log.notes and "percentages" in log.notes
    first = "select prior[1], posterior[1], correct_index, evidence from revisions where agent = 'a'"
    assert log.rows(first) == [(0.005, 0.02, 1, None)]
    assert log.rows("select likelihood[1] from signals where agent = 'a' order by source") == [
        (0.05,),
        (0.4,),
        (0.6,),
        (0.7,),
    ]
    assert log.rows("select step, sum(is_correct::int) from turns group by step order by step") == [(0, 3), (1, 5)]
    with pytest.raises(InputError, match="one scale"):
        read_log([*rows, rows[0] | {"agent": "f", "prior": 0.9, "posterior": 0.8}])


def test_who_is_whose_peer(workspace):
    def peers(name, *seats):
        rows = [
            {"id": "p", "answer": ["A", "B"]} | dict(zip(("model", "agent", "team", "trial"), seat, strict=False))
            for seat in seats
        ]
        found = """select model, agent, team, list(source order by source) filter (source is not null) from turns
            left join signals using (model, trial, agent, step) where step = 1 group by all order by all"""
        return Logged(workspace, rows, name).rows(found)

    assert peers("alone", ("m",), ("n",)) == [("m", "m", None, None), ("n", "n", None, None)]
    assert peers("mixed", ("m", "x"), ("n", "y")) == [("m", "x", "agents", ["y"]), ("n", "y", "agents", ["x"])]
    assert peers("trials", ("m", "x", "", 1), ("m", "y", "", 2)) == [("m", "x", None, None), ("m", "y", None, None)]
    assert peers("copies", ("m", "x"), ("m", "y"), ("n", "x"), ("n", "y"))[1:3] == [
        ("m", "y", "m", ["x"]),
        ("n", "x", "n", ["y"]),
    ]
    teams = peers("teams", ("m", "x", "red"), ("m", "y", "red"), ("m", "x", "blue"), ("m", "y", "blue"))
    assert teams[1:3] == [("m", "blue/y", "blue", ["blue/x"]), ("m", "red/x", "red", ["red/y"])]


def test_a_transcript_with_tool_calls(workspace):
    call = {"id": "c1", "type": "function", "function": {"name": "run_tests", "arguments": "{}"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {
            "role": "user",
            "content": [{"type": "text", "text": "Six times seven?"}, {"type": "image_url", "image_url": {}}],
        },
        {"role": "assistant", "content": [{"type": "text", "text": "Hm."}, {"type": "text", "text": "Answer: 41"}]},
        {"role": "user", "content": "Check it."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": ""},
        {"role": "assistant", "content": "Answer: 42"},
        {"role": "user", "content": "Thanks."},
    ]
    log = Logged(workspace, [{"messages": messages, "target": 42}])
    assert log.rows("select step, answer, is_correct from turns order by step") == [(0, "41", False), (1, "42", True)]
    assert log.rows("select step, source, channel, answer, is_correct, reliability from signals order by position") == [
        (1, "user", "user", None, None, None),
        (1, "run_tests", "tool", None, None, None),
    ]
    kept = json.loads(log.column("messages")[1])
    assert [message["content"] for message in kept] == ["Check it.", "", "", "Answer: 42"]
    assert kept[1]["tool_calls"] == [call]
    assert log.rows("select question, answer from problems") == [("Six times seven?", "42")]


def test_conversations_with_one_first_prompt_are_trials_of_one_problem(workspace):
    rows = [
        {"messages": chat(question, "Yes", "Sure?", "No"), "target": ["no"]} for question in ("Hot?", "Wet?", "Hot?")
    ]
    found = Logged(workspace, rows).rows("select problem_id, trial, is_correct from turns where step = 1 order by all")
    assert found == [("row 1", "0", True), ("row 1", "row 3", True), ("row 2", "0", True)]


def debate(second_prompt):
    """Two agents on one question; `second_prompt` gives what an agent is shown of its peer's two replies."""
    replies = [
        ["Neon glows, so the answer is A.", "I stay with neon. Answer: A"],
        ["Argon. Answer: B", "Now xenon. Answer: C"],
    ]
    question = "Which gas? A) neon B) argon C) xenon"
    return [
        {
            "id": 1,
            "agent": agent,
            "key": "B",
            "messages": chat(question, own[0], second_prompt(question, agent, replies[1 - agent]), own[1]),
        }
        for agent, own in enumerate(replies)
    ]


def turns(*answers, n=12, **more):
    return [{"id": item, "key": "A", "answer": list(answers[item % len(answers)])} | more for item in range(n)]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (debate(lambda question, agent, peer: f"{question} Your peer: {peer[0]}"), {}),
        (debate(lambda question, agent, peer: f"Your peer chose {'BA'[agent]}."), {}),
        (debate(lambda question, agent, peer: f"Your peer: {question}"), {"peers_not_shown": 2}),
        (debate(lambda question, agent, peer: f"Your peer: {peer[agent]}"), {"sequential": 1}),
        (turns("AB", "BA", confidence=[0.95, 0.95]), {"constant_confidence": 24}),
        (turns("AB", "BA", confidence=[0.95, 0.9]), {}),
        (turns("AB", "BA", ("A", "Error: 503"), ("B", "Hard to say, really.")), {"errors_as_answers": 3, "unread": 3}),
        (turns("AB", "B", n=24), {"selected": 12}),
        (turns("A", "BA", n=24), {"selected": 12}),
        (turns("AA", "BA", n=60), {}),
        (turns("AB", "BA", key=1, n=6), {"none_right": 12}),
        ([{"id": item, "correct": [item % 2, item % 4 == 1]} for item in range(40)], {"selected": 20}),
        ([{"id": item, "correct": [item % 2, item % 4 > 0]} for item in range(40)], {"selected": 20}),
        ([row | {"trial": trial} for row in turns("AB", "BA") for trial in range(6)], {"few_problems": 12}),
    ],
)
def test_a_log_is_checked_before_it_is_scored(workspace, rows, expected):
    log = Logged(workspace, rows)
    assert log.warnings == expected
    assert all(f"{n:,}" in note for n, note in log.rows("select n, note from log_warnings"))


def test_rounds_as_numpy_writes_them(tmp_path):
    (tmp_path / "log.csv").write_text("id,round,answer\n1,0.00e+00,A\n1,2.00e+00,B\n1,1.00e+01,C\n")
    assert [(turn.step, turn.answer) for turn in read_log(tmp_path / "log.csv").records] == [
        (0, "A"),
        (2, "B"),
        (10, "C"),
    ]


def test_an_error_message_is_never_scored(workspace):
    log = Logged(workspace, [{"id": 1, "answer": ["A", "API error: overloaded"], "is_correct": [True, False]}])
    assert (log.column("is_correct"), log.column("is_fallback", "revisions")) == ([True, None], [True])


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("id,first,second\n1,A,B\n", {}, r"(?s)among id, first, second.*answer=NAME,NAME.*--query"),
        ("id,first,second\n1,A,B\n", {"answer": "first,secnd"}, "did you mean 'second'"),
        ("id,answer\n1,A\n", {}, r"(?s)has no rounds.*--column round=NAME"),
        ("round,answer\n1,A\n", {}, "--column problem_id=NAME"),
        ("id,round,answer\n1,0,A\n1,0,B\n", {}, r"row 2: gives other answers .*row 1.*--column trial=NAME"),
        ("id,round,answer\n1,,A\n", {}, "row 1: round is missing"),
        ("id,round,answer\n1,late,A\n1,early,B\n", {}, "order of the rounds .* --round-order"),
        ("id,round,correct\n1,0,partly\n", {}, "correct must be pass or fail"),
        ("id,a,b,ok\n1,A,B,1\n", {"answer": "a,b", "is_correct": "ok"}, "give a column for each"),
        ("id,a,b,c\n1,1,1,1\n", {"answer": "a,b,c", "is_correct": "a,b"}, "has 3 turns, but is_correct for only 2"),
        ("id,a,b,c\n1,1,1,1\n", {"answer": "a,b", "model": "b,c"}, "model takes one column"),
        ("id,messages\n1,hello\n", {}, "must be a list of messages"),
        ("id,prior,posterior,correct\n1,0.5,0.6,1\n", {}, r"--column verdict=NAME.*--column agent=NAME"),
    ],
)
def test_a_refusal_says_what_would_work(tmp_path, text, columns, message):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_log(tmp_path / "log.csv", columns)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give the files of a log, or --query"),
        (["log.csv", "--query", "select 1"], "Give the files of a log, or --query"),
        (["--query", "select from where"], "--query: Parser Error"),
        (["--query", "select 1 as id, 2 as id"], "two columns are called 'id'"),
        (["--query", "select 1 as id where false"], "has no rows"),
        (["--query", "/* nothing */"], "must be a select"),
    ],
)
def test_a_bad_command_stores_nothing(workspace, arguments, message):
    done = cli(workspace, "import", *arguments)
    assert (done.status, message in done.err, workspace.root.exists()) == (2, True, False), done.err


def test_a_log_of_revisions_keeps_its_meaning_beside_columns_with_new_names(workspace):
    rows = [
        {"id": 1, "model": model, "prior": 0.6, "verdict": True, "posterior": 0.9, "reliability": 0.8} for model in "ab"
    ]
    more = [row | {"agent": row["model"], "round": 3, "trial": 7, "answer": "x", "team": "t"} for row in rows]
    log = Logged(workspace, more)
    assert log.tables == Logged(workspace, rows, "plain").tables
    assert "not read: agent, round, trial, answer, team" in log.notes
    repeated = [rows[0] | {"trial": trial} for trial in range(3)]
    store_log(repeated[:1], workspace, "trials", None)
    assert len(Logged(workspace, repeated, "trials").rows("from revisions")) == 3


def test_the_recorder_records_turns(workspace, tmp_path):
    for at in range(3):
        recorder = alphalaw.Recorder(tmp_path / "live.jsonl")
        for row in AGENTS:
            recorder.record(
                row["question"], agent=row["agent"], answer=row["answers"][at], correct_option=row["correct_option"]
            )
    assert Logged(workspace, tmp_path / "live.jsonl").tables == Logged(workspace, LONG, "long").tables
    with pytest.raises(InputError, match="confidence must be from 0 to 1"):
        recorder.record("p", answer="A", confidence=80)
    with pytest.raises(InputError, match="holds turns"):
        recorder.record("p", prior=0.5, verdict=True, posterior=0.9)


def test_one_command_says_how_it_read_the_log_and_what_is_wrong_with_it(workspace, tmp_path):
    rows = [{"Item": item, "key": "A", "first": "A", "second": "AAB"[item % 3], "note": "-"} for item in range(60)]
    path = written(tmp_path / "pushed.csv", rows)
    done = cli(workspace, "import", path, "--column", "answer=first,second", "--column", "problem_id=Item")
    assert done.status == 0, done.err
    for said in ("Imported 120 turns", "answer from first, second", "not read: note", "a second try were correct"):
        assert done.out.count(said) == 1
    assert one(workspace, "from rounds where step = 1").accuracy == pytest.approx(2 / 3)
