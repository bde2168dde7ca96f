"""How the paper's tables are shown: as listings, as the shared charts, and as the few figures of their own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from alphalaw.report.blocks import (
    NOTE,
    Block,
    Findings,
    Formatter,
    as_p,
    as_percent,
    grid,
    grouped,
    to_places,
    with_interval,
)
from alphalaw.report.charts import ALPHA, REFERENCE, Label, mark
from alphalaw.report.data import ReportData
from alphalaw.report.figures import BAYES_LINE, GREY, ORANGE, Axis, Chart, ChartRow, Key, Mark, Panel, Plots, Track
from alphalaw.report.findings import direction
from alphalaw.report.numbers import estimate_and_ends, number, sentence
from alphalaw.store.results.table import Record

BlockBuilder = Callable[[ReportData], Block | None]
RowFilter = Callable[[Record], object]
R2 = ("r2", Axis("R²", covers=[0, 1]))
LOSS = ("loss", Axis("Squared Hellinger distance from the posterior", covers=[0]))
FITTED, SPECK = Key("fitted α", "#111827", "line"), Key(shape="speck")
PROJECTED_STEPS, HIGHEST_PROJECTION = range(8), 4
LAW_NAMES = {
    "bayes": "Bayes' rule",
    "keep_prior": "keeping the prior",
    "copy_verifier": "copying the verifier",
    "alpha_law": "the α-law",
    "two_coefficient": "the two-coefficient form",
}
MEANINGS = {
    "contractive": "Differences between starting beliefs die out.",
    "expansive": "Differences between starting beliefs grow.",
    "undetermined": "Not clearly different from Bayes' rule, under which they persist.",
}
FORMATS: dict[str, Formatter] = {
    **{name: with_interval(name) for name in ("alpha", "alpha_prior", "alpha_evidence", "tau")},
    **{name: with_interval(name, signed=True) for name in ("difference", "tau_difference")},
    **{name: as_percent(name) for name in ("share_used", "accuracy", "flip_rate")},
    **{name: as_p(name) for name in ("p_value", "anova_p", "bayes_anova_p", "trend_p")},
    **{name: to_places(name, 3) for name in ("slope", "delta_r2", "ece", "brier", "brier_before", "brier_after")},
    "loss": to_places("loss", 4),
    "law": lambda row: LAW_NAMES[row["law"]],
    "meaning": lambda row: MEANINGS[row["stability"]],
}
"""Any other column is shown plainly."""
SPELLINGS = {"alpha": "α", "tau": "τ", "delta": "Δ", "r2": "R²", "is": "", "bayes": "Bayes", "f": "F", "k": "K"}
SPELLINGS |= {word: word.upper() for word in ("sd", "kl", "anova", "auroc", "ece")}


def _rows(data: ReportData, source: str, keep: RowFilter) -> list[Record]:
    """Of a table or a query in sql/. α and τ are the baseline's, and the scorecard is the first screen's."""
    if source in ("alpha", "tau"):
        return list(filter(keep, data.of_baseline(source)))
    if source == "identifiability" and not data.of_baseline("alpha"):
        return []
    rows = (
        data.leading if source == "scorecard" else data.rows(source) if source in data.tables else data.select(source)
    )
    return list(filter(keep, rows))


def listing(table: str, caption: str, columns: str, keep: RowFilter = bool, name: str | None = None) -> BlockBuilder:
    """Its headings are the columns' names, as in SQL. Each row is named first, and its note comes last."""

    def build(data: ReportData) -> Block | None:
        rows = _rows(data, table, keep)
        whose = {"Model": data.labeller(rows)} if rows and {"model", "model_b"} & set(rows[0]) else {}
        shown = {_heading(column): FORMATS.get(column, column) for column in columns.split()}
        return grid(caption, name or table, rows, {**whose, **shown, **(NOTE if name is None else {})})

    return build


def _heading(column: str) -> str:
    words = " ".join(SPELLINGS.get(word, word) for word in column.split("_")).strip()
    return sentence(words).removesuffix(".") if len(words.split()[0]) > 1 else words


def figure(
    draw: Callable[..., Block], name: str, source: str, caption: str, keep: RowFilter = bool, each: str = "", **how: Any
) -> BlockBuilder:
    """One of the shared charts. `each` is the column that tells a cell's rows apart."""

    def build(data: ReportData) -> Block:
        whose = data.labeller(rows := _rows(data, source, keep))

        def label(row: Record) -> str:
            return whose(row) + (f" · {LAW_NAMES[row[each]] if each == 'law' else row[each]}" if each else "")

        return draw(name, caption, rows, label, **how)

    return build


def change(table: str, keep: RowFilter, lower: str, higher: str, where: str) -> BlockBuilder:
    """For each cell, a sentence on the table's `difference`."""

    def build(data: ReportData) -> Block:
        label, neither = data.labeller(rows := _rows(data, table, keep)), f"No clear change {where}"
        return Findings(list({label(row): direction(row, lower, higher, neither) for row in rows}.items()))

    return build


def law(data: ReportData) -> Plots:
    keys = {False: Key("other", shape="speck"), True: Key("endorsed", ORANGE, "speck")}
    points, panels = grouped(data.select("law_points"), data.label), []
    for row in data.of_baseline("alpha", estimator="censored"):
        alpha = row["alpha"]
        marks = [
            _point(at, "centred_x", "centred_y", keys[at["is_endorsed"]]) for at in points.get(data.label(row), [])
        ]
        for end in [extreme(each.x for each in marks) for extreme in (min, max) if marks]:
            marks += [Mark(end, key=BAYES_LINE, x=end), Mark(alpha and alpha * end, key=FITTED, x=end)]
        panels.append(Panel(data.label(row), row, marks, "" if alpha is None else f"α = {alpha:.2f}"))
    axes = Axis("log prior + log evidence"), Axis("log posterior")
    return Plots("law", "Each point is one candidate of one problem.", *axes, panels)


def elicitations(data: ReportData) -> Plots:
    points, panels = grouped(data.select("slope_pairs"), data.label), []
    for row in data.rows("elicitation_comparison"):
        marks = [_point(at, "stated_alpha", "logprobs_alpha", SPECK) for at in points.get(data.label(row), [])]
        marks += [Mark(end, key=Key("equal", GREY, "dashes"), x=end) for end in (0, 2)]
        marks.append(Mark(row["bayes_reference_logprobs"], key=REFERENCE, x=row["bayes_reference_stated"] or 0))
        panels.append(Panel(data.label(row), row, marks))
    axes = Axis("Per-problem α, stated"), Axis("Per-problem α, logprobs")
    return Plots("stated_against_logprobs", "Each point is a problem.", *axes, panels)


def _point(row: Record, x: str, y: str, key: Key) -> Mark:
    return Mark(row[y], key=key, x=row[x], filters={"problem_id": row["problem_id"]})


def histogram(data: ReportData) -> Plots:
    rows = data.select("slope_histogram")
    marks = [
        Mark(row[column], key=key, x=row["bin"] + side)
        for column, key in (("share", Key("measured", shape="line")), ("bayes", Key("for a Bayesian", GREY, "dashes")))
        for row in rows
        for side in (-0.05, 0.05)
    ]
    axes = Axis("Per-problem α, cut at −1 and 3"), Axis("Share of problems", is_percent=True)
    panels = [Panel("All baseline cells", {"condition": row["condition"]}, marks) for row in rows[:1]]
    return Plots("alpha_histogram", "Per-problem α over all baseline cells (paper's Figure 10).", *axes, panels)


def two_weights(name: str, caption: str, rows: Sequence[Record], label: Label) -> Chart:
    titles = {"alpha_prior": "On the log-prior", "alpha_evidence": "On the log-evidence"}
    tracks = ([Track([mark(row, column)], *estimate_and_ends(row, column)) for column in titles] for row in rows)
    axes = [replace(ALPHA, title=title) for title in titles.values()]
    return Chart(name, caption, axes, [ChartRow(label(row), row, next(tracks)) for row in rows])


def projections(data: ReportData) -> Plots:
    label, panels = data.labeller(data.leading), []
    for term in (
        term for row in data.leading if row["stability"] for term in data.of_cell("profile", row, term="prior")
    ):
        left = [] if term["estimate"] is None else [abs(term["estimate"]) ** step for step in PROJECTED_STEPS]
        marks = [Mark(1, key=BAYES_LINE, x=step) for step in (PROJECTED_STEPS[0], PROJECTED_STEPS[-1])]
        marks += [Mark(value, x=step) for step, value in enumerate(left) if value <= HIGHEST_PROJECTION]
        panels.append(Panel(label(term), term, marks))
    caption = "Projected from the first step's weight; not measured (paper's Figure 9)."
    return Plots("stability", caption, Axis("Revisions"), Axis("Distance left, as a multiple", covers=[0]), panels)


def best_laws(data: ReportData) -> Findings:
    always_sure = {data.label(row) for row in data.of_baseline("scorecard") if "always_sure" in row["verdicts"]}

    def finding(label: str, rows: list[Record]) -> str:
        best, laws = next((row for row in rows if row["is_best"]), None), {row["law"]: row for row in rows}
        if best is None:
            return sentence(rows[0]["note"])
        if label in always_sure:
            return "It is always sure, which makes these accounts hard to tell apart."
        said = sentence(f"{LAW_NAMES[best['law']]} predicts best, with a loss of {number(best['loss'], places=4)}")
        caution = f" The α-law's is {number(laws['alpha_law']['loss'], places=4)}, so read α with care."
        return said + caution * (best["law"] not in ("bayes", "alpha_law"))

    cells = grouped(data.rows("law_comparison"), data.label)
    return Findings([(label, finding(label, rows)) for label, rows in cells.items()])
