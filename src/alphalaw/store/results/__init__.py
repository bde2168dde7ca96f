"""results.duckdb: its tables, how they are filled from the ledger, and how the file is published.

`analysis/` drives these steps, and adds the tables of estimates between the third and the fourth:

1. `editions.py` copies the current file to a draft. `freshness.py` says which studies in it are out of date.
2. `load.py` copies those studies from the ledger. `read_replies.py` reads a run's replies into turns, and
   `imported_turns.py` does so for a log. `turns.py` makes the rows of both. `exchanges.py` reads the labels of a
   scan or a replay.
3. `validation.py` decides which revisions are clean, after `conditions.py` has worked out what each condition varies.
4. `editions.py` publishes the draft.

The rest:

    table.py           How a table is defined, created and filled.
    record_tables.py   The definitions of the tables that steps 2 and 3 fill.
    edition_folder.py  One edition's files, and our notes on it.
    query.py           Reading query results as typed records.
    exports.py         Which studies the files in export/ were made from.
"""
