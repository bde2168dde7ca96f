"""`alphalaw problems` shows how a file is read, without creating a workspace."""

import csv
import io
import json

import pytest

from harness import cli

FLAGS = ["--column", "question=text", "--answer-is", "index0"]


@pytest.fixture
def quiz(tmp_path):
    """A file that needs both flags. Its second question looks like a formula, and holds a terminal's escape."""
    path = tmp_path / "quiz.csv"
    path.write_text("text,A,B,answer,tip\nWhich floats?,Lead,Cork,1,x\n=6*7\x1b?,,,42,y\n")
    return path


def test_it_says_which_flag_a_file_needs(workspace, quiz):
    assert "--column question=NAME" in cli(workspace, "problems", quiz).err


def test_it_shows_the_problems_and_the_unused_columns(workspace, quiz):
    shown = cli(workspace, "problems", quiz, *FLAGS).out

    assert "quiz: 2 problems" in shown
    assert "unused      tip" in shown
    assert "B. Cork\nKey: Cork" in shown
    assert "\x1b" not in shown
    assert not workspace.root.exists()


def test_it_writes_json(workspace, quiz):
    first, second = cli(workspace, "problems", quiz, *FLAGS, "--format", "json").json

    assert list(first) == ["problem_id", "question", "options", "answer", "domain", "is_ordered"]
    assert (first["options"], first["answer"], second["answer"]) == (["Lead", "Cork"], "Cork", "42")


def test_it_writes_csv_in_which_no_cell_is_a_formula(workspace, quiz):
    text = cli(workspace, "problems", quiz, *FLAGS, "--format", "csv").out

    first, second = csv.DictReader(io.StringIO(text))
    assert json.loads(first["options"]) == ["Lead", "Cork"]
    assert second["question"].startswith("'=6*7")
