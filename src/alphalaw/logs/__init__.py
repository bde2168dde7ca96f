"""Reading logs that other programs wrote.

One rule holds throughout: what we did not understand is never scored as a wrong answer, and never silently dropped.

`read_conversations` returns whole transcripts, and needs no answer key. `alphalaw import` takes four steps:

1. `formats/` reads each file into *rows*.
2. `reading/` finds the column of each *field* (see `fields`), and makes an *entry* for each turn or revision.
3. `read` turns the entries into *records* (see `records`), which the ledger stores.
   `reimport` decides which stored records they replace.
4. `assemble` runs whenever the tables are made, so that a better reader corrects stored results. It uses `pairing/` to
   join turns into conversations, and `grading/` to read and grade their answers.

`error_rates` estimates how reliable a logged verifier is, and `recorder` writes a log from a live loop.
"""
