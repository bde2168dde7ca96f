"""Write tables and figures to files, for `alphalaw export` and `Results.export`.

- `destination` works out the format and the file names from what the user gave.
- `request` is the entry point. It hands the work to `tables`, to `figures` or to `paper`.
- `scope` picks the study, the models and the datasets. `notes` words what a reader must be told about them.
- `panels` lays a figure out as a grid, and `legend` completes its legend. `drawing` then draws it with matplotlib,
  and `notebook` builds it with plotly.
- `paper` writes the paper's tables and figures, which `paper_tables` and `paper_figures` build from `paper_rows`.
"""
