"""Maximum likelihood for a regression of the log-posterior on any terms, when posteriors are known only as intervals.

`censored`, `tau` and `regress` all rest on this package.

    model.py             The statistical model, and the likelihood of each revision under it. Start here.
    truncated_normal.py  The one integral that the likelihood needs.
    fitting.py           Finds the maximum, and returns each coefficient as a measure.
    standard_errors.py   The sandwich errors at that maximum.
    profile_bounds.py    Bounds on the coefficients, for posteriors that are too extreme for such errors.
"""
