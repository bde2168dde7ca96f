"""Reading rows from JSON, CSV, Parquet and Excel files, or from memory.

This package knows nothing of what the rows mean. `datasets` turns them into problems, and `logs` into conversations.

- `read`: the entry points, `read_rows` and `rows_in_memory`.
- `json_file`, `csv_file`, `parquet_file` and `excel_file`: one reader for each format.
- `files`: checking that a file can be opened, and reading its text.
- `headers`: finding a table's header, and pairing it with the lines below it.
- `rows`: `FileRow`, which every reader returns.
- `columns`: the names of columns, and the columns that a user chooses with `--column`.
- `cells`: the text, list or object that one cell holds.
"""
