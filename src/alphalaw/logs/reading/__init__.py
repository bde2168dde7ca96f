"""From the rows of a log to its records, for `logs.read`. The modules run in this order.

- `columns` matches columns to fields, and `hints` suggests flags where that fails.
- `entries` makes an entry for each turn. `transcript_turns` and `worked_examples` find the turns of a transcript.
- `round_labels` puts the rounds in order, and `window` keeps the conversations of a span of time.
- `doubtful_columns` tests the guessed columns against their values, with `answer_column` and `score_columns`.
- `turn_reader` and `revision_reader` fill in the records. They share `record_reader` and `vectors`.
- `description` tells the user how the log was read.
"""
