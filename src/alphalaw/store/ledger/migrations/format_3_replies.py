"""Repairing the replies that a ledger accepted as whole before format 3. `format_3.py` calls this last.

There are two kinds: replies that reached their token limit although the server did not say so, and blank replies that
came with no token counts.
"""

import json
import re

from alphalaw.protocol.replies import is_blank, mark_if_truncated
from alphalaw.store.ledger.connection import Connection

QUOTED_CALL_KEY = re.compile(r'(?<=")[0-9a-f]{32}(?=")')
ONE_PROBLEM = "study = ? and model = ? and dataset = ? and problem_id = ?"


def repair_replies(database: Connection) -> None:
    """Mark the truncated replies as such, and set the blank ones aside so that their requests are sent again."""
    _mark_truncated_replies(database)
    # A call key has 32 characters. A longer id has a suffix, which means that its reply is set aside already.
    replies_without_usage = database.run(
        "select call_id, reply from calls where prompt_tokens is null and length(call_id) = 32"
    )
    blank_ids = {call_id for call_id, reply in replies_without_usage if is_blank(json.loads(reply))}
    if blank_ids:
        _set_aside(database, blank_ids)


def _mark_truncated_replies(database: Connection) -> None:
    # To avoid parsing every reply, look only where the token count equals a limit in the request, or where several
    # samples share one count.
    count_equals_limit = """request like '%tokens": ' || cast(completion_tokens as text) || '%'"""
    has_several_samples = """request like '%"n": %'"""
    suspects = database.run(
        f"""select call_id from calls
        where coalesce(finish_reason, '') <> 'length' and ({count_equals_limit} or {has_several_samples})"""
    )
    for (call_id,) in suspects:
        request_text, reply_text = database.run("select request, reply from calls where call_id = ?", call_id)[0]
        reply = json.loads(reply_text)
        if mark_if_truncated(reply, json.loads(request_text)):
            update = "update calls set reply = ?, finish_reason = 'length' where call_id = ?"
            database.run(update, json.dumps(reply), call_id)


def _set_aside(database: Connection, blank_ids: set[str]) -> None:
    """Add "-blank" to the call ids of the blank replies, so that their requests are sent again.

    Trials and samples that these replies made unusable are deleted, so that the next run repeats them.
    """

    def new_id(match: re.Match[str]) -> str:
        return f"{match[0]}-blank" if match[0] in blank_ids else match[0]

    database.run_for_values("update calls set call_id = call_id || '-blank' where call_id in", list(blank_ids))
    this_record = f"{ONE_PROBLEM} and record = ?"
    for table in ("trials", "samplings"):
        for *problem_key, record in database.run(f"select study, model, dataset, problem_id, record from {table}"):
            new_record = QUOTED_CALL_KEY.sub(new_id, record)
            if new_record == record:
                continue
            # This record names a blank reply. A trial that became a fallback is deleted, so that it is run again.
            if table == "trials":
                database.run(f"delete from trials where {this_record} and outcome = 'fallback'", *problem_key, record)
            elif not database.value(f"select 1 from trials where {ONE_PROBLEM} and outcome = 'done'", *problem_key):
                # No usable trial depends on these samples, so the problem can start again.
                database.run(f"delete from samplings where {ONE_PROBLEM}", *problem_key)
                database.run(f"delete from trials where {ONE_PROBLEM}", *problem_key)
            database.run(f"update {table} set record = ? where {this_record}", new_record, *problem_key, record)
