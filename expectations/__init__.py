"""The Great Expectations suites that decide which data is fit to be analysed.

    revisions.json      Decides which revisions are clean. One that breaks a rule is left out of the estimates.
    fallback_rate.json  Decides which cells are excluded altogether, because too many of their replies were unusable.
    labels.json         Decides which exchanges of a scan or a replay are clean, and so count in the rates.

Each suite's `notes` say what it is applied to, and each rule's `description` says why it is there.
`store/results/validation.py` runs the suites whenever a study is loaded, on the rows that the queries in
sql/validation/ select. It records the outcome of every rule in the table `validations`.

To change a suite, a user copies it into the workspace's expectations/ folder and edits it there. Every rule must judge
single rows, as the `expect_column_values_...` rules do, since its purpose is to say which rows to leave out.
"""
