"""Turns and samples, parsed afresh from the recorded calls."""

from collections.abc import Iterator

from alphalaw.protocol.answers import chosen_option, open_answer
from alphalaw.protocol.asking import Sampled
from alphalaw.protocol.beliefs import read_belief
from alphalaw.protocol.candidates import grade
from alphalaw.protocol.replies import Json, choices
from alphalaw.protocol.signal import Signal
from alphalaw.store.ledger.calls import stored_replies
from alphalaw.store.ledger.database import Database
from alphalaw.store.results.table import Record
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from alphalaw.study.datasets.problem import Problem
from alphalaw.study.teams import Agent


def read_trials(ledger: Database, trials: list[tuple[Record, Json]]) -> TurnTables:
    """Each is given as its cell and problem id, and its record. Skipped ones are passed over."""
    done = [(key, record) for key, record in trials if "turns" in record]
    unread = [turn for key, record in done if key["elicitation"] != "answer" for turn in record["turns"]]
    replies = stored_replies(ledger, [id for turn in unread for id in turn["call_ids"][-1:]])
    tables = TurnTables()
    for key, record in done:
        shared = key | {name: value for name, value in record.items() if name != "turns"}
        last: dict[int, Turn] = {}
        for stored in record["turns"]:
            conversation = shared | {"trial": "0", "agent": Agent(key["model"], stored["agent"]).name}
            call_ids, answer = stored["call_ids"], stored.get("answer")
            belief = Belief(answer=answer) if answer else Belief(fault=stored.get("fault", "empty"))
            if call_ids and key["elicitation"] != "answer":
                belief = read_belief(replies[call_ids[-1]], key["elicitation"], len(record["candidates"]))
            graded = {name: stored.get(name) for name in ("is_correct", "draws", "draws_correct")}
            turn = Turn(stored["step"], belief, [Signal(**signal) for signal in stored["signals"]], call_ids, **graded)
            tables.add_turn(conversation, turn)
            if before := last.get(stored["agent"]):
                tables.add_revision(conversation, before, turn)
            last[stored["agent"]] = turn
    return tables


def sample_rows(sampled: Sampled, problem: Problem, replies: dict[str, Json]) -> Iterator[Record]:
    for index, (call_id, place) in enumerate(sampled.sources):
        choice, row = choices(replies[call_id])[place], {"sample_index": index, "call_id": call_id}
        if problem.options and (option := chosen_option(choice, sampled.shown)) is not None:
            text = sampled.shown[option]
            row |= {"answer": text, "candidate": text, "is_correct": text == problem.answer}
        elif not problem.options and (answer := open_answer(choice)) and (problem.answer or answer in sampled.verdicts):
            # Comparing expressions is slow, so a verdict that the run recorded is reused.
            verdict = sampled.verdicts.get(answer) or grade(problem, [answer])[answer]
            row |= {"answer": answer, "candidate": verdict.candidate, "is_correct": verdict.miss is not None}
        yield row
