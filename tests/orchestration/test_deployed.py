"""A flow run that Prefect has started in a process of its own."""

import io
import logging
import os

import pytest
from prefect.logging.handlers import PrefectConsoleHandler

from alphalaw.orchestration.deployed import ignore_closed_console
from alphalaw.orchestration.form_words import replace_flags_with_fields


def test_a_line_for_a_worker_that_was_killed_does_not_end_the_run(monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with io.TextIOWrapper(io.FileIO(writing, "w"), write_through=True) as closed:
        handler = PrefectConsoleHandler(closed)
        monkeypatch.setattr(handler.console, "on_broken_pipe", lambda: pytest.fail("it would exit here"))
        monkeypatch.setattr(logging.getLogger(), "handlers", [handler])
        ignore_closed_console()
        logging.getLogger().error("a task has finished")


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("choose another --name. Replies stay", "choose another Name. Replies stay"),
        ("try --dataset base-rates or --elicitation logprobs", "try Datasets: base-rates or Elicitations: logprobs"),
        ("Run with --limit 48 first", "Run with Limit: 48 first"),
        ("only through --api-key-env)", "only through Api Key Env)"),
        ("a--name, --no-such-flag", "a--name, --no-such-flag"),
    ],
)
def test_messages_name_the_forms_fields(message, reworded):
    assert replace_flags_with_fields(message) == reworded
