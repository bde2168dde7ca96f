"""Importing a window of a log's dates."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from alphalaw.logs.recognition import is_log
from alphalaw.logs.times import read_time, resolve_time
from harness import cli
from logged import Logged, chat, read_log

NOON = datetime(2027, 3, 10, 12, 30, tzinfo=UTC)
TUESDAY = {"since": "2027-03-09", "until": "2027-03-10"}


def turns(problem_id, *times, **more):
    return [
        {"problem_id": problem_id, "round": number, "answer": "A", "timestamp": time} | more
        for number, time in enumerate(times)
    ]


def kept(rows, columns=None, **window):
    return [(record.problem_id, record.step) for record in read_log(rows, columns, **window or TUESDAY).records]


@pytest.mark.parametrize(
    "text",
    [
        *("2027-03-10T12:30:00Z", "2027-03-10 12:30", "2027-03-10 13:30:00.000 +0100", "2027-03-10T04:30:00-08:00"),
        *(f"{NOON.timestamp():.0f}", f"{NOON.timestamp():.2f}", f"{NOON.timestamp() * 1000:.0f}"),
    ],
)
def test_a_time_is_read_in_the_usual_forms(text):
    assert read_time(text) == NOON


@pytest.mark.parametrize("text", ["03/10/2027", "12.5", "2027-13-45", ""])
def test_an_ambiguous_date_or_a_duration_is_no_time(text):
    assert read_time(text) is None


@pytest.mark.parametrize(
    ("words", "hours_back"),
    [("now", 0), ("6 hours ago", 6), ("today", 12.5), ("Yesterday", 36.5), ("1 week ago", 180.5)],
)
def test_days_count_back_from_midnight(words, hours_back):
    assert resolve_time("since", words, NOON) == NOON - timedelta(hours=hours_back)


def test_a_conversation_is_kept_or_left_whole_by_its_first_turn():
    rows = turns("early", "2027-03-08T23:59", "2027-03-09T00:01")
    rows += turns("first", "2027-03-09T00:00", "")
    rows += turns("late", "2027-03-09T23:59", "2027-03-10T00:01")
    rows += turns("next", "2027-03-10T00:00", "2027-03-10T00:01")
    expected = [("first", 0), ("first", 1), ("late", 0), ("late", 1)]
    assert kept(rows) == sorted(kept(rows[::-1])) == expected


def test_the_agents_of_a_debate_are_kept_together():
    rows = turns("p", "2027-03-09T23:59", "2027-03-10T00:02", agent="a")
    rows += turns("p", "2027-03-10T00:01", "2027-03-10T00:03", agent="b")
    assert len(kept(rows)) == 4
    next_day = [row | {"model": "new", "timestamp": "2027-03-10T09:00"} for row in rows]
    assert len(kept([row | {"model": "old"} for row in rows] + next_day)) == 4


def test_revisions_and_transcripts_have_times_too():
    revision = {"prior": 0.6, "posterior": 0.8, "verdict": "pass", "reliability": 0.9, "time": 1.5}
    revisions = [revision | {"id": day, "day": f"2027-03-{day}"} for day in ("08", "09")]
    assert kept(revisions, {"time": "day"}) == [("09", 1)]
    transcripts = []
    for day in ("08", "09"):
        messages = [message | {"timestamp": f"2027-03-{day}T10:00Z"} for message in chat(day, "A", "Sure?", "B")]
        transcripts.append({"id": day, "messages": messages})
    assert kept(transcripts) == [("09", 0), ("09", 1)]


def test_a_problem_that_is_asked_every_day_gives_a_trial_for_each():
    rows = []
    for day, answer in (("07", "A"), ("08", "B"), ("09", "C")):
        rows += turns("p", f"2027-03-{day}T10:00", f"2027-03-{day}T10:01", answer=answer)
    assert kept(rows) == [("p", 0), ("p", 1)]
    before = read_log(rows, until="2027-03-09").records
    assert sorted(record.trial[:10] for record in before) == ["2027-03-07"] * 2 + ["2027-03-08"] * 2


def test_files_named_by_date_are_windowed_and_a_second_import_replaces_the_first(workspace, tmp_path):
    files = [tmp_path / f"eval-2027-03-{day}.jsonl" for day in ("08", "09")]
    for file in files:
        file.write_text("\n".join(map(json.dumps, turns(file.stem[-2:], "", ""))))
    assert len(Logged(workspace, files).column("problem_id")) == 4
    assert Logged(workspace, files, options=TUESDAY, time="filename").column("problem_id") == ["09", "09"]


@pytest.mark.parametrize(
    ("time", "flags", "message"),
    [
        ("", ["--since", "today"], "has no time"),
        ("03/09/2027", ["--since", "today", "--column", "time=timestamp"], "must be a time such as"),
        ("2027-03-09", ["--until", "2027-03-09"], "they began from 2027-03-09 to 2027-03-09"),
        ("2027-03-09", ["--since", "2027-03-09", "--until", "2027-03-09"], "the end is not included"),
        ("2027-03-09", ["--since", "last tuesday"], "since: 'last tuesday' is not a time"),
    ],
)
def test_a_window_that_cannot_be_applied_is_refused(workspace, tmp_path, time, flags, message):
    (tmp_path / "log.json").write_text(json.dumps(turns("p", time, time)))
    result = cli(workspace, "import", tmp_path / "log.json", *flags)
    assert (result.status, message in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (turns("p", "", ""), True),
        ([{"question": "Q?", "answer": "4", "initial_answer": "3", "final_answer": "4"}], True),
        ([{"question": "Q?", "answer": "4", "prior": 0.6, "posterior": 0.8, "verdict": "pass"}], True),
        ([{"answer": "B", "messages": chat("Q?", "A", "Sure?", "B")}], True),
        ([{"question": "Q?", "options": ["3", "4"], "answer": "4"}], False),
        ([{"id": number, "turn": number, "question": f"{number}?", "answer": "4"} for number in range(3)], False),
        ([{"answer": "A", "messages": chat("Q?", "A")}], False),
    ],
)
def test_a_log_is_told_from_a_file_of_problems(tmp_path, rows, expected):
    (tmp_path / "file.json").write_text(json.dumps(rows))
    assert is_log(tmp_path / "file.json") == expected
