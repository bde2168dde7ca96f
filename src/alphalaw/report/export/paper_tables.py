"""Build the paper's tables 2 to 10 from a study. Table 1 holds definitions and no results.

Each table has the paper's columns, and uses the paper's estimator. Rounding biases those estimators, so a table of α
ends with one more column: what an exact Bayesian would score. Where the paper has a single model and a study has
several, each gets a heading. Where the paper pools all of its records, a table gives the mean over models and datasets.

A row's subject is whom it is about, usually a model. Its group is the heading that it stands under, such as a dataset,
and its label is both together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean, pstdev

from alphalaw.report.blocks.columns import Column
from alphalaw.report.blocks.table import ShownTable
from alphalaw.report.export.paper_rows import PaperRows, average_rows, with_value
from alphalaw.report.formats import FORMATS_BY_NAME, THREE_PLACES, Format
from alphalaw.report.numbers import number, percent
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.row import Row, by_group, by_label, group_by
from alphalaw.report.words import count_of
from alphalaw.stats.two_coefficients import TAU_MARGIN

MAX_MODEL_CHARACTERS = 14
"""In table 2, a longer name would wrap every row, so each model then gets a heading in place of a column."""
N_COLUMN = Column("n", "n", Format("{:,}".format))
R2_COLUMN = Column("r2", "R²", THREE_PLACES)
BAYESIAN_COLUMN = Column("bayes_reference", "Exact Bayesian", THREE_PLACES)
MEAN_COLUMN = Column("mean", "α Mean", THREE_PLACES)
SD_COLUMN = Column("sd", "α Std", THREE_PLACES)
BAYESIAN_NOTE = "The last column is the α that an exact Bayesian would score if it rounded as the model does."
UNSEEN_EVIDENCE_NOTE = "The model never saw this evidence, so the table describes the estimator and not the model."
SIGNAL_NAMES = {"max_probability": "Max Probability", "margin": "Margin", "entropy": "Entropy", "alpha": "α"}
STAGE_HEADINGS = {"posterior": "After the verdict, as in the paper", "prior": "Before the verdict"}

_three_places = partial(number, places=3)
_p_value = FORMATS_BY_NAME["p_value"].write


@dataclass(frozen=True)
class PaperTable:
    """One of the paper's tables."""

    number: int
    """Its number in the paper."""
    title: str
    """What it shows, in a few words."""
    experiment: str
    """The experiment that it needs, as a key of `paper.EXPERIMENT_FLAGS`."""
    table: ShownTable
    """Its rows and columns, with its note as the caption. It is empty if the study lacks the experiment."""


def build_paper_tables(paper: PaperRows) -> list[PaperTable]:
    """Return tables 2 to 10, in order."""
    return [
        PaperTable(2, "α by model and dataset", "baseline", _build_alpha_table(paper)),
        PaperTable(3, "The trust ratio τ", "baseline", _build_trust_table(paper)),
        PaperTable(4, "α at each revision step", "multistep", _build_steps_table(paper)),
        PaperTable(5, "α from logprobs and from written probabilities", "logprobs", _build_elicitation_table(paper)),
        PaperTable(6, "α by the number of candidates", "candidates", _build_candidates_table(paper)),
        PaperTable(7, "α by domain", "baseline", _build_domain_table(paper)),
        PaperTable(8, "α under corrupted evidence", "baseline", _build_noise_table(paper)),
        PaperTable(9, "α under other encodings of the evidence", "baseline", _build_encoding_table(paper)),
        PaperTable(10, "Signs of confidence", "baseline", _build_calibration_table(paper)),
    ]


def _build_alpha_table(paper: PaperRows) -> ShownTable:
    alphas = paper.read_baseline("alpha", estimator="pooled")
    alpha_by_cell = {(row.subject, row.value("dataset")): row for row in alphas}
    rows = []
    # The rows come from the table `quality`, so that an excluded model, which has no α, is listed too.
    for quality in sorted(paper.read_baseline("quality"), key=lambda row: row.position):
        clean_share = Entry(1 - quality.value("fallback_rate"))
        row = alpha_by_cell.get((quality.subject, quality.value("dataset")), quality)
        if quality.value("is_excluded"):
            row = quality.with_entries(alpha=Entry("Excluded"), n=Entry(quality.value("n_clean")))
        rows.append(replace(row, group="").with_entries(clean_share=clean_share))

    values = [row.value("alpha") for row in with_value(alphas, "alpha")]
    if not values:
        rows = []
    note = "Pooled least squares on the clean revisions, with 95% intervals that are clustered by problem."
    if len(values) > 1:
        note += f" The mean α is {fmean(values):.3f} ± {pstdev(values):.3f} (standard deviation over the rows)."
    columns = [
        N_COLUMN,
        Column("alpha", "α [95% CI]", replace(THREE_PLACES, words={"Excluded": "Excluded"})),
        R2_COLUMN,
        Column("clean_share", "Clean %", Format("{:.1%}".format)),
        BAYESIAN_COLUMN,
    ]
    note += f" {BAYESIAN_NOTE}"
    if all(len(row.subject) <= MAX_MODEL_CHARACTERS for row in rows):
        return ShownTable("paper_table_2", note, rows, [Column("dataset", "Dataset"), *columns])
    rows = [replace(row, group=row.subject, subject=row.value("dataset")) for row in rows]
    return ShownTable("paper_table_2", note, rows, columns, "Dataset")


def _build_trust_table(paper: PaperRows) -> ShownTable:
    taus = [row for row in paper.read_baseline("tau", estimator="censored") if row.entry("tau").is_known]
    rows = [row.with_entries(behaviour=Entry(_describe_trust(row))) for row in taus]
    columns = [Column("tau", "Trust Ratio τ [95% CI]"), Column("behaviour", "Behavior")]
    note = (
        "τ is the weight on the evidence divided by the weight on the prior, and Bayes' rule has 1. "
        "It is fitted with each probability read as the interval that it was rounded from. "
        f"A behavior is named only if the whole interval lies inside or outside 1 ± {TAU_MARGIN:g}."
    )
    return ShownTable("paper_table_3", note, rows, columns)


def _describe_trust(row: Row) -> str:
    tau = row.entry("tau")
    if tau.low is not None and tau.low > 1 + TAU_MARGIN:
        return "Favors the evidence"
    if tau.high is not None and tau.high < 1 - TAU_MARGIN:
        return "Anchors on its prior"
    if tau.low is not None and tau.high is not None and tau.low >= 1 - TAU_MARGIN and tau.high <= 1 + TAU_MARGIN:
        return "Balanced"
    return "Not clear"


def _build_steps_table(paper: PaperRows) -> ShownTable:
    rows = []
    for row in with_value(paper.read("multistep", estimator="per_problem"), "alpha"):
        spread = f"[{number(row.value('spread_low'))}, {number(row.value('spread_high'))}]"
        step_row = _under_own_heading(row, str(row.value("step")))
        rows.append(step_row.with_entries(mean=Entry(row.value("alpha")), spread=Entry(spread)))

    sentences = ["Each problem has its own α. The range holds 95% of those values, and is what the paper calls a CI."]
    for trend in with_value(paper.read("multistep_trend", estimator="per_problem"), "p_value"):
        slope = _three_places(trend.value("slope"))
        reference = _three_places(trend.value("bayes_reference"))
        p_value = _state_p_value(trend.value("p_value"))
        sentences.append(f"For {trend.label} the slope is {slope} ({p_value}), and an exact Bayesian's is {reference}.")
    columns = [N_COLUMN, MEAN_COLUMN, SD_COLUMN, Column("spread", "95% Range"), BAYESIAN_COLUMN]
    return ShownTable("paper_table_4", " ".join([*sentences, BAYESIAN_NOTE]), rows, columns, "Step")


def _build_elicitation_table(paper: PaperRows) -> ShownTable:
    rows = []
    sentences = ["Each problem has its own α, and the same problems were asked both ways."]
    for row in with_value(paper.read("elicitation_comparison"), "median_stated"):
        for suffix, method in (("logprobs", "Logprobs"), ("stated", "Self-Reported")):
            entries = {name: row.entry(f"{name}_{suffix}") for name in ("median", "mean", "sd", "bayes_reference")}
            rows.append(_under_own_heading(row, method).with_entries(**entries))
        if row.value("p_value") is not None:
            test = f"t = {number(row.value('t'))}, {_state_p_value(row.value('p_value'))}"
            sentences.append(f"For {row.label} a paired t-test gives {test}.")
    columns = [N_COLUMN, Column("median", "α Median", THREE_PLACES), MEAN_COLUMN, SD_COLUMN, BAYESIAN_COLUMN]
    return ShownTable("paper_table_5", " ".join([*sentences, BAYESIAN_NOTE]), rows, columns, "Method")


def _build_candidates_table(paper: PaperRows) -> ShownTable:
    levels = with_value(paper.read("ablation_k", estimator="per_problem_filtered"), "alpha")
    rows = [_under_own_heading(row, str(row.value("k"))).with_entries(mean=Entry(row.value("alpha"))) for row in levels]
    sentences = ["Each problem has its own α. Only those whose fit has an R² above 0.3 are kept."]
    # Each of a model's rows repeats the same test, so the first is enough.
    for label, (row, *_) in by_label(with_value(levels, "anova_p")).items():
        test = f"F = {number(row.value('anova_f'))}, {_state_p_value(row.value('anova_p'))}"
        sentences.append(f"For {label} an ANOVA gives {test}.")
    columns = [N_COLUMN, MEAN_COLUMN, SD_COLUMN, BAYESIAN_COLUMN]
    return ShownTable("paper_table_6", " ".join([*sentences, BAYESIAN_NOTE]), rows, columns, "K")


def _build_domain_table(paper: PaperRows) -> ShownTable:
    alphas = paper.read_baseline("alpha", estimator="pooled") + paper.read("domains", estimator="pooled")
    rows = []
    for dataset_rows in by_group(with_value(alphas, "alpha")).values():
        for domain, models in group_by(dataset_rows, lambda row: row.value("domain")).items():
            columns = {
                "dataset": models[0].value("dataset"),
                "range": _write_range(models, "alpha"),
                "notes": count_of(len(models), "model"),
                "bayes_range": _write_range(models, "bayes_reference"),
            }
            rows.append(Row(columns=columns, subject=domain or "All"))
    titles = {"dataset": "Dataset", "range": "α Range", "notes": "Notes", "bayes_range": BAYESIAN_COLUMN.title}
    note = f"The lowest and the highest pooled α among the models. {BAYESIAN_NOTE}"
    return ShownTable("paper_table_7", note, rows, [Column(name, title) for name, title in titles.items()], "Domain")


def _write_range(rows: Sequence[Row], column: str) -> str | None:
    values = [row.value(column) for row in with_value(rows, column)]
    if not values:
        return None
    ends = dict.fromkeys([number(min(values)), number(max(values))])
    return " to ".join(ends)


def _build_noise_table(paper: PaperRows) -> ShownTable:
    cells = with_value(paper.read("ablation_noise", estimator="pooled"), "alpha")
    rows = []
    for flip_rate, level in group_by(cells, lambda row: row.value("flip_rate")).items():
        row = average_rows(level, ("alpha", "r2", "mean_kl", "bayes_reference"), percent(flip_rate))
        rows.append(row.with_entries(mean=Entry(row.value("alpha"))))
    columns = [replace(MEAN_COLUMN, title="α"), R2_COLUMN, Column("mean_kl", "KL from Clean", THREE_PLACES)]
    method = "The noise level is the share of problems whose verdict is moved to another candidate before the fit."
    note = f"{method} {_describe_average(cells)} {UNSEEN_EVIDENCE_NOTE} {BAYESIAN_NOTE}"
    return ShownTable("paper_table_8", note, rows, [*columns, BAYESIAN_COLUMN], "Noise Level")


def _build_encoding_table(paper: PaperRows) -> ShownTable:
    cells = with_value(paper.read("ablation_encoding", estimator="pooled"), "alpha")
    rows = []
    for strength, level in group_by(cells, lambda row: row.value("reliability")).items():
        rows.append(average_rows(level, ("alpha", "r2", "bayes_reference"), f"s = {number(strength)}"))
    columns = [Column("alpha", "α [95% CI]", THREE_PLACES), R2_COLUMN, N_COLUMN, BAYESIAN_COLUMN]
    method = "The same posteriors are fitted as if the verdict had given its answer the probability s."
    note = f"{method} {_describe_average(cells)} {UNSEEN_EVIDENCE_NOTE} {BAYESIAN_NOTE}"
    return ShownTable("paper_table_9", note, rows, columns, "Evidence Strength")


def _build_calibration_table(paper: PaperRows) -> ShownTable:
    cells = with_value(paper.read("calibration"), "brier")
    rows = []
    for stage, heading in STAGE_HEADINGS.items():
        for signal, name in SIGNAL_NAMES.items():
            of_signal = [row for row in cells if (row.value("stage"), row.value("signal")) == (stage, signal)]
            if of_signal:
                # Here a signal is a sign of confidence. It is leaking if it was computed after a verdict that names the
                # correct answer.
                reading = "Has seen the verdict" if of_signal[0].value("is_leaking") else "Usable without a verdict"
                row = average_rows(of_signal, ("auroc", "ece", "brier"), name)
                rows.append(replace(row, group=heading).with_entries(reading=Entry(reading)))
    titles = {"auroc": "AUROC", "ece": "ECE↓", "brier": "Brier↓"}
    columns = [Column(name, title, THREE_PLACES) for name, title in titles.items()]
    note = (
        f"How well each sign of confidence tells right answers from wrong ones. {_describe_average(cells)} "
        "The verdict names the correct answer, so a sign that has seen it cannot guide a real system. "
        "The AUROC leaves out a model and dataset whose answers are all right or all wrong."
    )
    return ShownTable("paper_table_10", note, rows, [*columns, Column("reading", "Interpretation")], "Metric")


def _under_own_heading(row: Row, subject: str) -> Row:
    """Return a row that starts with `subject`, and stands under a heading that names its model."""
    return replace(row, subject=subject, group=row.label)


def _describe_average(rows: Sequence[Row]) -> str:
    cells = {(row.subject, row.value("dataset")) for row in rows}
    if len(cells) == 1:
        model, dataset = cells.pop()
        return f"The values are those of {model} on {dataset}."
    return f"Each value, and each end of an interval, is a mean over {len(cells)} pairs of a model and a dataset."


def _state_p_value(p_value: float) -> str:
    text = _p_value(p_value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"
