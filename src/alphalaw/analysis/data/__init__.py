"""The data that all analyses share, read from DuckDB into arrays.

- `study_data`: `StudyData`, through which an analysis reads a study. Start here.
- `cell_info`: `CellInfo`, a cell's counts and the design of its condition.
- `cell_data`: `CellData`, a cell's clean revisions and the α fitted to them.
- `facts`: `RevisionFacts`, what is known about each revision besides its probabilities.
- `signals`: `Signals`, what sources and peers told the model before each revision.
- `arrow_rows`: builds a `CellData` from the rows of a query.
- `missing_values`: means that skip unknown values.

Throughout the analyses, shapes are written with n for the number of revisions, K for the largest number of candidates
and S for the largest number of signals in a revision. A candidate's index counts from 0, and -1 means none or unknown.
An unknown number is NaN.
"""
