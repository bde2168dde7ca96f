"""Replies that a ledger took at their word before format 3: those that filled their cap, and blank ones."""

import json
import re
from typing import TYPE_CHECKING

from alphalaw.protocol.replies import is_blank, mark_if_truncated

if TYPE_CHECKING:
    from alphalaw.store.ledger.database import Database

CALL_ID = re.compile(r'(?<=")[0-9a-f]{32}(?=")')
ONE_PROBLEM = "study = ? and model = ? and dataset = ? and problem_id = ?"


def repair_replies(database: "Database") -> None:
    _mark_those_cut_off(database)
    without_usage = database.run(
        "select call_id, reply from calls where prompt_tokens is null and length(call_id) = 32"
    )
    if blank := {call_id for call_id, reply in without_usage if is_blank(json.loads(reply))}:
        _set_aside(database, blank)


def _mark_those_cut_off(database: "Database") -> None:
    names_its_count = """request like '%tokens": ' || cast(completion_tokens as text) || '%'"""
    suspected = f"""select call_id from calls
        where coalesce(finish_reason, '') <> 'length' and ({names_its_count} or request like '%"n": %')"""
    for (call_id,) in database.run(suspected):
        ((request, text),) = database.run("select request, reply from calls where call_id = ?", call_id)
        if mark_if_truncated(reply := json.loads(text), json.loads(request)):
            marked = "update calls set reply = ?, finish_reason = 'length' where call_id = ?"
            database.run(marked, json.dumps(reply), call_id)


def _set_aside(database: "Database", blank: set[str]) -> None:
    """Keep blank replies under keys that nothing asks for, and reopen the work that came to nothing through them."""
    database.run_for_values("update calls set call_id = call_id || '-blank' where call_id in", list(blank))
    for table in ("trials", "samplings"):
        for *problem, record in database.run(f"select study, model, dataset, problem_id, record from {table}"):
            renamed = CALL_ID.sub(lambda id: id[0] + "-blank" * (id[0] in blank), record)
            if renamed == record:
                continue
            same = f"{ONE_PROBLEM} and record = ?"
            if table == "trials":
                database.run(f"delete from trials where {same} and outcome = 'fallback'", *problem, record)
            elif not database.value(f"select 1 from trials where {ONE_PROBLEM} and outcome = 'done'", *problem):
                database.run(f"delete from samplings where {ONE_PROBLEM}", *problem)
                database.run(f"delete from trials where {ONE_PROBLEM}", *problem)
            database.run(f"update {table} set record = ? where {same}", renamed, *problem, record)
