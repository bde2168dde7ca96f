"""The two arms of an A/B: the original condition and its variant. `comparisons` shows them beside their difference.

The table `contrasts` gives each arm's value, but neither its interval nor the conversations that it rests on. Those
come from the arm's own rows of the scorecard, the rounds and the team's votes.

Here a variant is a condition that the user derived from another with the setting `like`, and an arm is either of the
two conditions. These are not a replay's variants and arms. The scorecard is the table of main results.
"""

from collections.abc import Sequence
from dataclasses import replace

from alphalaw.report.blocks.columns import get_column
from alphalaw.report.data import ReportData
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.comparisons import ContrastRow
from alphalaw.report.rows.entries import Entry, Estimate, Selection
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.rows.rounds import RoundRow
from alphalaw.report.rows.row import Row, by_label
from alphalaw.store.ledger.studies import Cell

COLUMN_KEYS = {
    "vote_accuracy": "last_vote",
    "final_accuracy": "last_accuracy",
    "give_up_rate": "give_up_rate",
    "distance": "distance",
    "accuracy_after": "accuracy_after",
    "follow_rate": "follow_rate",
}
"""For each quantity that an A/B compares, the key in columns.yaml that shows one arm's value of it."""


def read_arm(data: ReportData, cell: Cell, quantity: str) -> Estimate:
    """Return one cell's value of a quantity, with its interval, its counts and the conversations behind them."""
    column = get_column(COLUMN_KEYS[quantity])
    team = None
    if quantity == "vote_accuracy":
        last_vote = data.team_rounds(cell)[-1]
        estimate = replace(last_vote.vote_accuracy, count=last_vote.n_vote_right, total=last_vote.n_votes)
        step = last_vote.step
        team = last_vote.team
    elif quantity == "final_accuracy":
        last_round = data.read_cell(RoundRow, cell)[-1]
        estimate = last_round.accuracy
        step = last_round.step
    else:
        estimate = getattr(data.scorecard(cell), quantity)
        step = 1
    # The value links to this condition's conversations in that round. Tags, such as `changed`, narrow them down.
    selection = Selection([cell.condition], [f"round {step}", *column.total_tags], column.count_tags, team)
    return replace(estimate, selection=selection)


def build_arm_rows(data: ReportData, contrasts: Sequence[ContrastRow]) -> list[Row]:
    """Return a row for each condition under a heading for each model, with every original before its variants.

    Args:
        data: The study's results.
        contrasts: One row for each variant's cell, with a column `QUANTITY_difference` for each quantity to show.
    """
    arms: dict[Cell, ScorecardRow] = {}
    for contrast in contrasts:
        quantities = [name for name in COLUMN_KEYS if contrast.entry(f"{name}_difference").is_known]
        # `other` is the original condition.
        for cell in (contrast.cell._replace(condition=contrast.other), contrast.cell):
            arms.setdefault(cell, _build_arm_row(data, cell, quantities))

    named_arms = name_rows(data, arms.values(), group_columns=("dataset", "elicitation"))
    needs_headings = len(by_label(named_arms)) > 1
    rows: list[Row] = []
    for arm in named_arms:
        heading = arm.label if needs_headings else ""
        rows.append(replace(arm, group=heading, subject=arm.condition, detail=arm.condition))
    return rows


def _build_arm_row(data: ReportData, cell: Cell, quantities: Sequence[str]) -> ScorecardRow:
    """Return the cell's row of the scorecard, with only these quantities in the columns that the chart shows."""
    entries = {}
    for quantity, key in COLUMN_KEYS.items():
        entries[get_column(key).name] = read_arm(data, cell, quantity) if quantity in quantities else Entry()
    return data.scorecard(cell).with_entries(**entries)
