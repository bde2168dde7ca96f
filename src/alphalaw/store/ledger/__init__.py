"""The ledger: every call and reply, and what each study asked for. Everything else is derived from it.

Getting at it:

    connection.py       Statements and transactions, on SQLite or PostgreSQL.
    database.py         Opening a workspace's ledger, and upgrading an older one with the help of migrations/.
    database_errors.py  What a database's error means for the user.
    writer.py           The thread through which a running study writes.

What a run records, in order:

    studies.py          The study's settings and cells.
    snapshots.py        Its own copy of its problems.
    calls.py            Each call's claim, reply and cost.
    batches.py          The same for calls that go through a provider's batch API.
    verdicts.py         The verdicts of users' functions.
    progress.py         Finished trials, samples and failures.

The rest:

    history.py          What earlier runs can tell a new one.
    imports.py          The records of imported logs.
    study_rows.py       Which rows belong to a study.
    deletion.py         Removing a study.
"""
