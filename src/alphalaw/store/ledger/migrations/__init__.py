"""The parts of the ledger's migrations that need Python, because they rewrite the JSON inside rows.

Each format has a script in sql/migrations/. If the format is also listed in `REWRITES`, `Database.migrate` first calls
that function, in the same transaction, on the tables of the format before.

    format_3.py          Rewrites the settings and trials of formats 1 and 2.
    format_3_replies.py  Repairs the truncated and blank replies that those formats accepted.
    format_5.py          Stores locked settings under structured keys, and closes studies that were begun wrongly.
"""

from collections.abc import Callable

from alphalaw.store.ledger.connection import Connection
from alphalaw.store.ledger.migrations import format_3, format_5

REWRITES: dict[int, Callable[[Connection], None]] = {3: format_3.rewrite, 5: format_5.rewrite}
