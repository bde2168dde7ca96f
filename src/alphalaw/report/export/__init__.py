"""Write tables and figures to files, for `alphalaw export` and `Results.export`.

- `destination` works out the format and the file names from what the user gave.
- `request` is the entry point. It hands the work to `tables` or to `figures`.
- `study_choice` picks the study that headline tables and figures are of, and words any warning that they must carry.
- `drawing` draws one figure with matplotlib.
"""
