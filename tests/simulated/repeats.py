"""Logs that run each question several times. Over all questions, the second answer is no better than the first."""

import json

import numpy as np

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.sql import query
from alphalaw.store.results.conditions import store_conditions
from alphalaw.workspace import Workspace
from logged import Logged

SHAPES = ("one id per question", "question as id", "one id per run", "chat")
LETTERS = "ABCD"


def repeated_runs(seed, shape, n_questions=40, n_runs=10, gain=0.0):
    """Return the log's rows. Each question has its own accuracy in each round, and `gain` is the mean change."""
    generator = np.random.default_rng([seed, n_questions])
    rows = []
    for number in range(n_questions):
        accuracies = generator.beta(0.5, 0.5, size=2)
        accuracies[1] += 2 * gain * (1 - accuracies[1])
        key = int(generator.integers(4))
        question = f"Which colour has item {number}?\nA) red\nB) green\nC) blue\nD) grey"
        for run in range(n_runs):
            mistakes = (generator.random(2) >= accuracies) * generator.integers(1, 4, size=2)
            answers = [LETTERS[(key + mistake) % 4] for mistake in mistakes]
            for row in _rows_of_run(shape, number, run, question, answers):
                rows.append(row | {"correct_option": LETTERS[key]})
    return rows


def _rows_of_run(shape, number, run, question, answers):
    run_id = f"run {run} of {number}"
    if shape == "chat":
        messages = [
            {"role": "user", "content": question},
            {"role": "assistant", "content": f"The answer is {answers[0]}."},
            {"role": "user", "content": "Please think again."},
            {"role": "assistant", "content": f"The answer is {answers[1]}."},
        ]
        return [{"id": run_id, "messages": messages}]
    names = {
        "one id per question": {"problem_id": number, "epoch": run},
        "question as id": {"question": question, "epoch": run},
        "one id per run": {"id": run_id, "question": question},
    }
    return [names[shape] | {"round": step, "answer": answer} for step, answer in enumerate(answers)]


def write_log(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def imported_study(folder, rows):
    """Import the rows as a log, with every revision taken as clean, and return what the analyses would read."""
    connection = Logged(Workspace(folder / "workspace"), write_log(folder / "log.jsonl", rows)).connection
    store_conditions(connection, "log")
    connection.execute(query("hash_problems"), {"study": "log"})
    connection.execute("update revisions set is_clean = true")
    return StudyData(connection, "log")
