"""Reading the rows of a Parquet file, for `read.read_rows`.

A small Parquet file can unpack to more than the machine's memory, so its size is checked before and while it is read.
pyarrow is imported late, because it is slow to load.

Parquet stores its rows in groups, and a *chunk* is one column of one group. A *batch* is a run of rows that pyarrow
unpacks at once.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import plain_value
from alphalaw.tabular.files import MAX_BYTES, check_unpacked_size
from alphalaw.tabular.headers import RequiredColumns
from alphalaw.tabular.rows import FileRow, build_row

BYTES_PER_VALUE = 8
"""The least that a value takes in memory, however well the file compresses it."""
MIN_BATCH_ROWS = 8
MAX_BATCH_ROWS = 10_000
MAX_BATCH_BYTES = MAX_BYTES // 10


def read_parquet(path: Path, required: RequiredColumns) -> Iterator[FileRow]:
    """Yield every row. A Parquet file names its own columns, so `required` is not needed to find them.

    Raises:
        InputError: If the file is damaged, or unpacks to more than the limit.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    records = []
    try:
        with pq.ParquetFile(path) as file:
            for batch in _read_batches(path, file):
                records += batch.to_pylist()
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from None
    for number, record in enumerate(records, 1):
        yield build_row(f"{path}, row {number}", plain_value(record).items())


def _read_batches(path: Path, file: Any) -> list[Any]:
    """Return a file's batches of rows, or refuse the file as soon as it is known to be too large."""
    chunks = _column_chunks(file.metadata)
    declared_sizes = [max(chunk.total_uncompressed_size, BYTES_PER_VALUE * chunk.num_values) for chunk in chunks]
    check_unpacked_size(path, sum(declared_sizes))

    # The declared sizes count a repeated value once, so the batches are measured too.
    # No value is larger than its chunk, which bounds the size of one batch.
    largest_chunk = max((chunk.total_uncompressed_size for chunk in chunks), default=1)
    n_safe_rows = MAX_BATCH_BYTES // max(largest_chunk, 1)
    batch_size = max(MIN_BATCH_ROWS, min(MAX_BATCH_ROWS, n_safe_rows))
    batches = []
    n_bytes = 0
    for batch in file.iter_batches(batch_size):
        n_bytes += _count_unpacked_bytes(batch)
        check_unpacked_size(path, n_bytes)
        batches.append(batch)
    return batches


def _column_chunks(metadata: Any) -> list[Any]:
    """Return the metadata of each column in each group of rows."""
    chunks = []
    for group_index in range(metadata.num_row_groups):
        group = metadata.row_group(group_index)
        chunks += [group.column(index) for index in range(group.num_columns)]
    return chunks


def _count_unpacked_bytes(batch: Any) -> int:
    """Return a batch's size. A column of categories holds each text once, but Python will copy it for each row."""
    import pyarrow as pa

    n_bytes = 0
    for column in batch.columns:
        n_bytes += column.dictionary_decode().nbytes if pa.types.is_dictionary(column.type) else column.nbytes
    return n_bytes
