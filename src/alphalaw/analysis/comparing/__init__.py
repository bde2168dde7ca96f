"""Do two cells differ, and does a study keep to its limits?

The entry points:

- `compare`: the command of that name, which sets any two models, studies or conditions side by side.
- `check`: the command of that name, which tests a study against fixed limits and against a baseline study.
- `contrasts`: fills the table of that name, with the comparisons that the report shows within one study.
- `precision`: tells a running study whether its estimates are precise enough to stop.

What they are built from:

- `quantities`: every named quantity of a cell.
- `differences`: one quantity in two cells.
- `pairing`: chooses the cells to compare, and matches their problems.
- `baseline`: chooses what `check` compares with the baseline study.
- `changes`: decides whether one such quantity has become worse.
- `yielding`: the cells and quantities of scans and replays, which have no revisions.
- `finding`: one result of `check`.
"""
