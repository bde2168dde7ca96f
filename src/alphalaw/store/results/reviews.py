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
"""The columns of sql/ledger/reviewed_frame.sql. The *frame* is all the exchanges that a review could draw."""


def load_reviews(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    """Record the stratum of each exchange in the frame.

    A drawn exchange also gets its place in the stratum's random order, and the person's labels if there are any.
    """
    rows = ledger.run_query("reviewed_frame", study=study)
    if not rows:
        return
    columns = [list(column) for column in zip(*rows, strict=True)]
    connection.register("reviewed_frame", pa.table(columns, schema=REVIEWED_FRAME))
    connection.execute(query("mark_reviews"), {"study": study})
    connection.unregister("reviewed_frame")
