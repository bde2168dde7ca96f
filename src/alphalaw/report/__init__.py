"""Turn a study's published tables into sentences, a web page and files for a paper.

Nothing here estimates anything. `analysis` has made every number, and this package selects and words them.

The data flows through these modules in order:

- `data` reads one study's tables as the typed rows of `rows/`, and `naming` gives each row a label and a colour.
- `sections/` answers each of the user's questions in sentences. `notices`, with `unread_advice`, says what is wrong
  or missing. `study_description` says what was done, and which part of the study a section is about.
- `blocks/` builds the tables, charts and plots that stand under those sentences.
- `lost_trials` says which models gave too few usable answers, for the notices and the exports.
- `outline` puts the sections in order.

Three outputs are made from the outline:

- `page/` writes report.html.
- `summary` writes the text for a terminal, for Prefect and for a notebook.
- `export/` writes tables and figures to files.

The rest supports them. `conversations/` rebuilds transcripts, and `links` makes the addresses that open them.
`numbers`, `formats` and `words` write numbers, estimates and lists. `styles` has the colours, and `table_formats/`
writes any table as text, CSV, Markdown or LaTeX.
"""
