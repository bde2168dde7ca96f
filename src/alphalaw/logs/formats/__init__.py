"""A reader for each format of log. `files` chooses among them, and each gives a `log_file.LogFile` of rows.

Tables:

- `tables` reads CSV, JSON, Parquet and Excel files, `query` a DuckDB query, and `batches` a very large JSON file.
- `nested` expands the lists in nested JSON into rows.
- `inspect_logs` reads the logs of Inspect and Inspect Scout, and `debates` those of Du et al.'s code.

Transcripts:

- `transcripts` finds the transcript in a row, and `message_rows` builds it from a row for each message.
- `messages` reads the messages in any provider's shape, and `reply_pieces` joins the pieces of a streamed reply.
- `agent_sessions` reads the session logs of coding agents.

Traces, which record each call to a model apart:

- `spans` unpacks the exports, `traced_calls` reads the calls, and `call_chains` joins them into conversations.
- `conversation_rows` turns the conversations of traces and sessions back into rows, for `import`.
"""
