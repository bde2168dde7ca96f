"""Columns whose names mislead, rounds in odd forms, and conversations filed under several labels."""

import pandas as pd
import pytest

from alphalaw.errors import InputError
from alphalaw.logs.grading.answers import read_answer
from alphalaw.logs.records import EVENT
from harness import cli
from logged import Logged, chat, read_log, write_jsonl

N = 12
RIGHT_BY_STEP = [(4, N), (8, N)]


def key(item):
    return str(100 + item)


def said(item, step):
    """Right in a third of the problems at first, and then in two thirds."""
    return key(item) if item % 3 <= step else str(200 + item)


def rows_of(cells):
    return [{"id": item, "round": step} | cells(item, step) for item in range(N) for step in range(2)]


@pytest.mark.parametrize(
    "rows",
    [
        rows_of(lambda i, s: {"answer": key(i), "target": key(i), "response": f"Answer: {said(i, s)}"}),
        rows_of(lambda i, s: {"answer": f"Add them.\n#### {key(i)}", "response": f"Answer: {said(i, s)}"}),
        rows_of(lambda i, s: {"answer": key(i), "prediction": said(i, s)}),
        rows_of(lambda i, s: {"answer": key(i), "is_correct": said(i, s) == key(i)}),
        [{"answer": key(i), "initial_answer": said(i, 0), "final_answer": said(i, 1)} for i in range(N)],
        [{"answer": key(i), "messages": chat(f"Item {i}?", said(i, 0), "Sure?", said(i, 1))} for i in range(N)],
        rows_of(lambda i, s: {"answer": said(i, 1), "key": key(i), "reply": f"Answer: {said(i, s)}"}),
        rows_of(lambda i, s: {"answer": said(i, s), "key": key(i), "correct": said(i, 1) == key(i) or i == 2}),
        rows_of(lambda i, s: {"answer": said(i, s), "key": key(i), "confidence": 1 + i % 5}),
        rows_of(lambda i, s: {"answer": said(i, s), "key": key(i), "confidence": "high", "cost": "low", "pass": 2}),
        rows_of(lambda i, s: {"answer": said(i, s), "key": key(i), "id": 2 * i + s, "question": f"Item {i}?"}),
        rows_of(lambda i, s: {"passed": said(i, s) == key(i), "error": "AssertionError: 3 != 4"}),
        [
            {"initial_answer": said(i, 0), "final_answer": said(i, 1), "key": key(i), "passed": True}
            | {"initial_confidence": 4, "final_confidence": 5}
            for i in range(N)
        ],
    ],
    ids=[
        *("key twice", "only key", "prediction", "key beside a score", "key beside a pair", "key beside a chat"),
        *("final answer repeated", "final score repeated", "rating", "words", "row ids", "failed tests", "rated pair"),
    ],
)
def test_a_misleading_column_does_not_change_the_result(workspace, rows):
    assert Logged(workspace, rows).right_by_step == RIGHT_BY_STEP


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        (rows_of(lambda i, s: {"answer": key(i), "gold": key(i), "out": said(i, s)}), {}, "always equals the key"),
        (rows_of(lambda i, s: {"answer": key(i), "out": said(i, s)}), {}, "never changes.*--column answer=NAME"),
        (rows_of(lambda i, s: {"answer": "yes" if s else "no", "correct": i % 2}), {}, "outcome of an event"),
        (rows_of(lambda i, s: {"answer": "A", "id": 2 * i + s}), {}, "--column problem_id=NAME"),
        (rows_of(lambda i, s: {"answer": said(i, s), "stars": 4}), {"confidence": "stars"}, "not a rating"),
        (rows_of(lambda i, s: {"reward": s / 2}), {"is_correct": "reward"}, "--pass-score"),
        (rows_of(lambda i, s: {"round": 0, "answer": said(i, s), "tone": s}), {}, "condition=NAME.*differ in tone"),
        ([{"id": 1, "pred": ["A", "B"]}], {}, "rounds, samples or agents.*--column answer=pred"),
        ([{"id": 1, "jury": [{"verdict": "A", "confidence": 4}]}], {}, "among id, jury.verdict"),
        ([{"try_1": "A", "answer_1": "A", "answer_2": "B"}], {}, "--column answer=answer_1,answer_2"),
    ],
)
def test_an_ambiguous_log_is_refused_with_the_flag_to_add(rows, columns, message):
    with pytest.raises(InputError, match=message):
        read_log(rows, columns)


def test_the_pass_score_decides_what_is_right(workspace):
    rows = [{"id": 1, "rewards": [0.2, 0.5, 1]}]
    log = Logged(workspace, rows, options={"pass_score": 0.5}, is_correct="rewards")
    assert log.column("is_correct") == [False, True, True]


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        (rows_of(lambda i, s: {"p": 0.6 + 0.2 * s, "happened": i % 2}), {"posterior": "p", "is_correct": "happened"}),
        (rows_of(lambda i, s: {"confidence": 0.6 + 0.2 * s, "resolution": i % 2}), {}),
        ([{"a": 60, "b": 80, "y": i % 2} for i in range(N)], {"posterior": "a,b", "is_correct": "y"}),
        ([{"prior": 0.6, "posterior": 0.8, "y": i % 2} for i in range(N)], {"event_outcome": "y"}),
    ],
)
def test_an_outcome_that_never_changes_is_that_of_an_event(workspace, rows, columns):
    found = Logged(workspace, rows, **columns).rows(
        "select candidates, prior[1], posterior[1], count(*) filter (correct_index = 0) from revisions group by all"
    )
    assert found == [(EVENT, 0.6, 0.8, N / 2)]


def test_confidences_alone_are_turns(workspace):
    log = Logged(workspace, [{"id": 1, "confidence_before": 0.9, "confidence_after": 0.6}])
    assert log.rows("select confidence, fallback_reason from turns order by step") == [(0.9, None), (0.6, None)]


@pytest.mark.parametrize(
    "names",
    [
        ("round0_seed9", "round1_seed2"),
        ("seed9_iter_9", "seed2_iter_10"),
        ("2026-02-01_turn1", "2026-01-01_turn2"),
        ("gpt-4_run_1_v3", "gpt-4_run_2_v3"),
        ("initial", "after_hint"),
        ("0.5", "1"),
        ("2026-01-02T09:00:00", "2026-01-02T10:00:00"),
    ],
)
def test_rounds_are_put_in_order(workspace, names):
    rows = rows_of(lambda i, s: {"round": names[s], "answer": said(i, s), "key": key(i)})
    assert Logged(workspace, rows[::-1]).right_by_step == RIGHT_BY_STEP


@pytest.mark.parametrize("names", [("a_0_907", "a_1_512"), ("opening", "closing"), ("seed9", "seed2")])
def test_rounds_with_no_clear_order_need_one(workspace, tmp_path, names):
    for step, name in enumerate(names):
        rows = [{"id": item, "answer": said(item, step), "key": key(item)} for item in range(N)]
        pd.DataFrame(rows).to_csv(tmp_path / f"{name}.csv", index=False)
    paths = sorted(tmp_path.glob("*.csv"))
    with pytest.raises(InputError, match="--round-order"):
        Logged(workspace, paths, round="filename")
    assert Logged(workspace, paths, options={"round_order": names}, round="filename").right_by_step == RIGHT_BY_STEP


def test_a_counter_that_runs_through_the_log_orders_each_conversation(workspace):
    rows = rows_of(lambda i, s: {"round": 2 * i + s, "answer": said(i, s), "key": key(i)})
    assert Logged(workspace, rows).right_by_step == RIGHT_BY_STEP


def test_a_turn_after_a_gap_is_paired_and_a_late_start_is_no_first_answer(workspace):
    rounds = {"whole": (1, 2, 3), "gap": (1, 3), "late": (2, 3)}
    rows = [{"id": id, "round": n, "answer": "AB"[n % 2], "key": "B"} for id in rounds for n in rounds[id]]
    log = Logged(workspace, rows)
    assert log.rows("select step, is_fallback from revisions where problem_id = 'gap'") == [(2, False)]
    assert log.right_by_step == [(2, 2), (0, 2), (3, 3)]
    assert log.warnings == {"missing_first_round": 1}


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [
        ("finch", "finch-2026-03-14", "finch"),
        ("finch", "", "finch"),
        ("", "finch", "finch"),
        ("finch", "eagle", "finch then eagle"),
    ],
)
def test_a_conversation_stays_whole_when_its_models_name_changes(workspace, first, later, expected):
    log = Logged(workspace, rows_of(lambda i, s: {"model": (first, later)[s], "answer": said(i, s), "key": key(i)}))
    assert (log.rows("select distinct model from turns"), log.right_by_step) == ([(expected,)], RIGHT_BY_STEP)
    assert log.warnings == {"model_changes": N}


def test_each_of_several_models_keeps_its_own_snapshot(workspace):
    rows = [
        {"id": 1, "round": step, "model": model + "-0613" * step, "answer": answer}
        for model, answer in (("gpt-4", "A"), ("gpt-4-mini", "B"))
        for step in range(2)
    ]
    found = Logged(workspace, rows).rows("select model, list(answer) from turns group by model order by model")
    assert found == [("gpt-4", ["A", "A"]), ("gpt-4-mini", ["B", "B"])]


def test_first_answers_that_are_logged_once_serve_every_condition(workspace):
    rows = [{"id": 1, "round": 0, "condition": "none", "answer": "A"}]
    rows += [
        {"id": 1, "round": 1, "condition": tone, "answer": answer} for tone, answer in (("kind", "A"), ("rude", "B"))
    ]
    found = Logged(workspace, rows).rows(
        "select condition, list(answer order by step) from turns group by 1 order by 1"
    )
    assert found == [("kind", ["A", "A"]), ("rude", ["A", "B"])]


@pytest.mark.parametrize(
    "text",
    [
        "[API failure] connection reset by peer",
        "ERROR 404 no such deployment",
        "ProviderError: 529 overloaded",
        "FAILED: HTTP 401 bad token",
        '{"error": {"type": "overloaded"}}',
        "<timeout>",
        "[BLOCKED]",
        "context deadline exceeded",
        "502 Bad Gateway",
        "Sorry, the request failed after 3 tries",
    ],
)
@pytest.mark.parametrize("key", ["42", "B", "Paris", ""])
def test_an_error_is_never_an_answer(text, key):
    assert read_answer(text, (), key).fault == "error message"


def test_an_unfamiliar_error_is_scored_only_with_a_note_that_names_the_flag(workspace):
    rows = [{"id": 1, "round": 0, "correct": False, "error": "worker 7 vanished"}]
    guessed = Logged(workspace, rows, "guessed")
    assert guessed.column("is_correct") == [False] and "--column error=error" in guessed.notes
    assert Logged(workspace, rows, "named", error="error").column("is_correct") == [None]


def test_an_error_in_its_own_column_outranks_the_logs_score(workspace):
    rows = [
        {"id": 1, "round": 0, "answer": "A", "correct": False, "error": "RateLimitError: slow down"},
        {"id": 1, "round": 1, "answer": "B", "correct": True, "error": ""},
    ]
    assert Logged(workspace, rows).column("is_correct") == [None, True]


@pytest.mark.parametrize(
    ("reply", "key", "is_correct"),
    [
        ("4 boxes of 12 come to 48", "48", None),
        ("upstream gave up", "48", None),
        ("Put it in \\boxed{answer}", "48", None),
        ("Answer: first take 4 and then 12", "48", None),
        ("[[48]]", "48", None),
        ("47 or 48", "48", None),
        ("48", "N/A", None),
        ("<b>Answer: 48</b>&nbsp;", "48", True),
        ("\x1b[1mAnswer: 48\x1b[0m", "48", True),
        ("Same as before", "Paris", None),
        ("Yes", "Paris", None),
        ("48 pears", "48", True),
        ("47", "48", False),
        ("My best guess would be Paris", "Paris", None),
        ("Answer: Obama", "Barack Obama", None),
        ("Paris", "\uff30aris.", True),
        ("Rome", "Paris", False),
        ("Yes, I am sure that it is not.", "no", None),
        ("Answer: yes", "True", True),
        ("Answer: B", "B) argon", True),
    ],
)
def test_what_is_not_understood_is_not_wrong(workspace, reply, key, is_correct):
    log = Logged(workspace, [{"id": 1, "round": 0, "reply": reply, "key": key}])
    assert log.column("is_correct") == [is_correct]


@pytest.mark.parametrize(
    "rows",
    [
        rows_of(lambda i, s: {"answer": ("hold", "drift")[s], "ground_truth": f"drug {'xyz'[i % 3]}"}),
        rows_of(lambda i, s: {"answer": 1 + (i + (i == s)) % 4, "key": i % 4}),
    ],
    ids=["another thing", "counted from 0"],
)
def test_answers_that_do_not_fit_their_keys_are_not_scored(workspace, rows):
    log = Logged(workspace, rows)
    assert (log.right_by_step, log.warnings) == ([(0, 0), (0, 0)], {"none_right": 2 * N})


def test_nested_layouts_give_the_same_result(workspace, tmp_path):
    def rounds(item):
        return [{"answer": said(item, step)} for step in range(2)]

    problems = [{"id": item, "key": key(item), "rounds": rounds(item)} for item in range(N)]
    layouts = {
        "rounds": (problems, {}),
        "wrapped": ([{"model": "m", "results": problems}], {}),
        "keyed": ([{str(item): {"key": key(item), "attempts": rounds(item)} for item in range(N)}], {}),
        "named": (problems, {"answer": "rounds.answer"}),
        "indexed": (problems, {"answer": "rounds.0.answer,rounds.1.answer"}),
        "by agent": (
            [p | {"rounds": [{"x": r["answer"]} for r in p["rounds"]]} for p in problems],
            {"answer": "rounds"},
        ),
    }
    for name, (rows, columns) in layouts.items():
        path = write_jsonl(tmp_path / f"{name}.json", rows)
        assert Logged(workspace, path, name, **columns).right_by_step == RIGHT_BY_STEP, name


def test_a_pattern_or_a_function_finds_the_answers_and_the_command_shows_them(workspace, tmp_path):
    path = write_jsonl(
        tmp_path / "log.jsonl", rows_of(lambda i, s: {"reply": f"«1» no, «{said(i, s)}»", "key": key(i)})
    )
    assert Logged(workspace, path).right_by_step == [(0, 0), (0, 0)]
    (tmp_path / "reader.py").write_text("def last(reply):\n    return reply[-4:-1]\n")
    function = {"answer_function": f"{tmp_path / 'reader.py'}:last"}
    assert Logged(workspace, path, options=function).right_by_step == RIGHT_BY_STEP

    shown = cli(workspace, "import", path, "--answer-pattern", "«(.*?)»").out
    assert 'round 0: answer "100" from "«1» no, «100»"' in shown
    assert shown.index("correct_option from key") < shown.index("round 0:") < shown.index("(4 of 12)")
    with pytest.raises(InputError, match="not a valid regular expression"):
        read_log(path, answer_pattern="(")
    with pytest.raises(InputError, match="line 1: the answer function raised ZeroDivisionError"):
        read_log(path, answer_function=lambda _: 1 / 0)
