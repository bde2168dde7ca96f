"""Everything that alphalaw keeps on disk: the ledger of calls and replies, and the results that are derived from it.

    ledger/             The source of truth, in SQLite or PostgreSQL. A run records each call here before it is sent.
    results/            results.duckdb: loading its tables from the ledger, validating them, and publishing the file.
    bundles/            Moving one study, with its replies, between ledgers in a zip file.
    importing.py        Storing another program's log in the ledger.
    prefect_history.py  Removing a deleted study's runs from Prefect's database.

The queries are in the top-level folder sql/, and the validation rules in expectations/.
"""
