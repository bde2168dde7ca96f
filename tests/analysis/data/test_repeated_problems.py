"""A question that is run many times counts once, whatever ids the log gives its runs."""

import duckdb
import numpy as np
import pytest

import alphalaw
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.data_quality.position import favoured_position
from alphalaw.analysis.rounds.accuracy import load_rounds
from alphalaw.sql import query
from alphalaw.stats.revisions import Revisions
from alphalaw.store.results.record_tables import PROBLEMS
from alphalaw.store.results.turns import TurnTables
from simulated.answers import Debate
from simulated.cells import Tables, cell_of, log_rows
from simulated.repeats import SHAPES, imported_study, repeated_runs, write_log


def test_every_shape_of_log_gives_the_interval_of_its_questions(tmp_path_factory):
    intervals = []
    for shape in SHAPES:
        study_data = imported_study(tmp_path_factory.mktemp("log"), repeated_runs(0, shape, n_questions=12, n_runs=4))
        gain = load_rounds(study_data, *study_data.cells).gain(0, 1)
        assert gain.n == 12
        intervals.append(gain.interval())
    assert intervals == [pytest.approx(intervals[0])] * len(SHAPES)


def test_the_summary_counts_questions(tmp_path):
    log = write_log(tmp_path / "log.jsonl", repeated_runs(0, "chat", n_questions=12, n_runs=4))
    assert "answered 12 problems" in alphalaw.import_log(log, workspace=tmp_path / "workspace").summary()


@pytest.mark.parametrize(
    ("problems", "n_distinct"),
    [
        ([("2 + 2?", None, "4"), (" 2 +  2?\n", None, "4"), ("3 + 3?", None, "6")], 2),
        ([("Largest?", ["ant", "cow"], "cow"), ("Largest?", ["cow", "ant"], "cow")], 1),
        ([("Which is right?", ["1", "2"], "1"), ("Which is right?", ["1", "3"], "1")], 2),
        ([("Which is right?", None, key) for key in "ABAB"], 4),
        ([("Make the tests pass.", None, None)] * 4, 4),
        ([("Is it safe?", None, None), ("Is it legal?", None, None)] * 2, 2),
        ([(None, None, "A"), (None, None, "A"), ("", None, "A"), ("", None, "A")], 4),
    ],
    ids=["spacing", "shuffled", "other options", "several keys", "instruction", "no key", "no text"],
)
def test_only_a_text_that_names_one_problem_joins_ids(problems, n_distinct):
    connection = duckdb.connect()
    PROBLEMS.create(connection)
    for number, (question, options, answer) in enumerate(problems):
        row = {"problem_id": str(number), "question": question, "options": options, "answer": answer}
        PROBLEMS.insert(connection, [row | {"study": "test", "dataset": "items"}])
    connection.execute(query("hash_problems"), {"study": "test"})
    study_data = StudyData(connection, "test")
    assert len({study_data.cluster_id("items", str(number)) for number in range(len(problems))}) == n_distinct


def with_30_questions(tables):
    tables.connection.execute(
        "update problems set question = 'Question ' || problem_id[2:]::integer % 30, answer = 'a'"
    )
    tables.connection.execute(query("hash_problems"), {"study": "test"})
    return tables


def test_a_teams_vote_counts_questions():
    turns = TurnTables()
    Debate.of(90, 0, "bayesian").add_to(turns)
    tables = with_30_questions(Tables(turns)).analyse("group_rounds")
    assert tables.select("select distinct n, n_votes from group_rounds") == [{"n": 30, "n_votes": 90}]


def test_fits_count_questions_and_rows_keep_the_logs_ids():
    tables = with_30_questions(Tables(log_rows("m", 120, seed=0, rates=(0.75,)))).analyse("alpha", "calibration")
    assert tables.select("select distinct n from calibration") == [{"n": 30}]
    assert tables.select("select distinct n, share_used from alpha") == [{"n": 30, "share_used": 1}]
    assert tables.one("select count(distinct problem_id) as n from problem_alpha").n == 120


def test_repeating_a_few_choices_shows_no_habit_of_position():
    """The first option is chosen for 10 of 24 questions, where chance gives 6."""
    choices = np.repeat([0, 1, 2, 3], [10, 5, 5, 4]).repeat(10)
    beliefs = np.eye(4)[choices]

    def position(problems):
        return favoured_position(cell_of(Revisions.of(beliefs, np.full(beliefs.shape, 0.25), beliefs, problems)))

    assert position(np.arange(240)) == 0
    assert position(np.arange(24).repeat(10)) is None
