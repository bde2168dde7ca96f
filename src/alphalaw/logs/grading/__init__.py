"""Reading and grading the answers of logged turns, for `logs.assemble`.

`answers` reads a turn's answer, and `error_texts` recognises a failed call in its place. `matching` compares an answer
with a key, and `scores` decides between our grade and the log's own score.
"""
