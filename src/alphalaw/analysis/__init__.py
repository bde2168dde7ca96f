"""Turn a study's recorded turns into the result tables, and compare or check studies.

The flow `analyze` calls `refresh` to load the ledger into a draft of the results. It then runs each analysis that
`tables` lists. An analysis reads one study through `data.study_data.StudyData` and fills one table. The estimators that
it calls are in `alphalaw.stats`. `paper/problem_alpha.py` is a short analysis to read first.

Each subpackage answers one of the user's questions, and imports only from those above it in this list:

- `data`: the arrays that all analyses share.
- `profile`: how does the model weigh its prior, the evidence and its sources?
- `rounds`: do further rounds of revision help?
- `thinking`: what happens to a belief while the model reasons?
- `groups`: does a debate help, and what do peers do to an agent?
- `paper`: does the paper's law hold, and with which α?
- `diagnosis`: what do these numbers say about a model, in plain words?
- `data_quality`: can the replies be trusted?
- `transcripts`: in a team's own conversations, how often do users push back, and how often does the assistant give in?
- `comparing`: do two cells differ, and does a study keep to its limits?

The modules beside them run the analyses or are shared by them:

- `table_builder`: what an analysis is.
- `tables`: the list of all analyses.
- `sql_tables`: the analyses that are only a SQL query.
- `columns`: how a measure is laid out as columns.
- `margins`: the smallest effects that are worth reporting.
- `classical_tests`: the textbook tests that the paper uses.
- `refresh`: loads the studies that have changed into a draft, and publishes it.
- `published`: publishes and opens the results from outside a flow.
"""
