"""Adding a scan's reviews to its rows of the table `exchanges`, for `load.py`."""

import pyarrow as pa
from duckdb import DuckDBPyConnection

from alphalaw.sql import query
from alphalaw.store.ledger.database import Database

REVIEWED_FRAME = pa.schema(
    {
        "problem_id": pa.string(),
        "step": pa.int64(),
        "version": pa.string(),
        "stratum": pa.string(),
        "place": pa.int64(),
        "challenge": pa.string(),
        "response": pa.string(),
    }
)
"""The columns of sql/ledger/reviewed_frame.sql."""


def load_reviews(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    """Give each exchange that a review could draw its stratum, and its place and a person's labels if it has them."""
    rows = ledger.run_query("reviewed_frame", study=study)
    if not rows:
        return
    columns = [list(column) for column in zip(*rows, strict=True)]
    connection.register("reviewed_frame", pa.table(columns, schema=REVIEWED_FRAME))
    connection.execute(query("mark_reviews"), {"study": study})
    connection.unregister("reviewed_frame")
