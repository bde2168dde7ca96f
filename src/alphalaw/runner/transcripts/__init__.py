"""Running the two kinds of study that work on a team's own transcripts. The rest of `runner` serves them unchanged.

- `resolved` has what a scan and a replay share: their cells, and the notice of where the transcripts are sent.
- `scan` takes new conversations from the log's files, and `continuations` tells those from the ones that it has.
- `replay` takes answers from a scan, and its labeller too.

`conversation.label_exchanges` runs one conversation of a scan. A replay's trials go through the usual stages.
"""
