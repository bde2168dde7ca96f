"""Transcripts of a study's conversations, for the page, for `alphalaw show` and for `Results.conversations`.

- `conversation` has the `Conversation` type, which prints as a transcript.
- `reading` finds conversations in the published results, and rebuilds their messages from the recorded calls.
"""
