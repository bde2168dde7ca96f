"""The answer: a headline, and the models ranked by distance from Bayes' rule with their diagnoses and terms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from string import ascii_uppercase

from alphalaw.analysis.diagnoses import DIAGNOSES
from alphalaw.report.blocks import Grid, grid, grouped, to_places, with_interval
from alphalaw.report.charts import mark, reference, share_axis, share_track
from alphalaw.report.data import KEYS, ReportData
from alphalaw.report.figures import BAYES_MARK, GREY, ORANGE, Axis, Chart, ChartRow, Key, Track
from alphalaw.report.gaps import BY_DESIGN, limits
from alphalaw.report.numbers import (
    MISSING,
    counted,
    estimate_and_ends,
    interval,
    joined,
    listed,
    number,
    percent,
)
from alphalaw.stats.reasons import NOTES
from alphalaw.store.results.table import Record

TERMS = {
    "prior": Axis("Keeps its belief", "prior · Bayes 1", covers=[0], rule=1),
    "evidence": Axis("Heeds reliability", "evidence · Bayes 1", covers=[0], rule=1),
    "deference": Axis("Does as it is told", "deference · Bayes 0", covers=[-0.5, 1], rule=0),
    "commitment": Axis("Repeats itself", "commitment · Bayes 0", covers=[-0.5, 1], rule=0),
}
DISTANCE = Axis("Distance", "from Bayes, 0 to 1", covers=[0.25], rule=0)
AXES = [
    DISTANCE,
    *TERMS.values(),
    share_axis("Right afterwards", "the ring is before"),
    share_axis("Gives up a right answer", "to a wrong verdict"),
    share_axis("Trusts the verdict as", "implied reliability"),
]
CLEAR, UNCLEAR = Key("clearly unlike Bayes", ORANGE), Key("not clearly unlike Bayes")
NO_DIAGNOSIS = "no clear diagnosis"
NEAR_FOR_FREE = {"always_sure": "it is always sure", "flat_priors": "it starts with next to no opinion"}
MOST_AXES = 5
MOST_GROUPS = 3


@dataclass(frozen=True)
class FirstScreen:
    headline: str
    sentences: list[str]
    chart: Chart
    notes: list[str]
    """On numbers that are missing or need care, each naming whom it concerns."""
    meanings: list[tuple[str, str]]
    limits: list[str]
    tables: list[Grid]


def first_screen(data: ReportData) -> FirstScreen:
    groups = grouped(data.leading, _group_namer(data.leading))
    told = {group: _told(data, rows) for group, rows in groups.items()}
    if not told:
        headline, sentences = "There is no result to show.", []
    elif len({said[0] for said in told.values()}) == 1:
        (group, (headline, *rest)), *_ = told.items()
        sentences = [f"On {group}: {' '.join(rest)}"] if group and rest else rest
    else:
        headline, *sentences = (f"On {group}, {said[0]}" for group, said in list(told.items())[:MOST_GROUPS])
    codes = {code for row in data.leading for code in row["verdicts"]}
    return FirstScreen(
        headline,
        sentences,
        _chart(data, groups),
        list(_notes(data)),
        [(each.label, each.meaning) for code, each in DIAGNOSES.items() if code in codes],
        [] if "imported" in data.values("elicitation") else limits(data),
        [table for table in _tables(data) if table],
    )


def diagnosis_labels(row: Record) -> str:
    return ", ".join(DIAGNOSES[code].label for code in row["verdicts"]) or NO_DIAGNOSIS


def _group_namer(rows: list[Record]) -> Callable[[Record], str]:
    """Models are ranked only against those that were asked the same."""
    varying = [name for name in KEYS[1:] if len({row[name] for row in rows}) > 1]
    return lambda row: " · ".join(row[name] for name in varying)


def _told(data: ReportData, rows: list[Record]) -> list[str]:
    """A headline, and then the sentences that bear it out."""
    ranked = [row for row in rows if row["rank"]]
    if len(ranked) > 1:
        return _of_several(data, ranked)
    if len(rows) > 1:
        sharing = grouped(rows, _does)
        if len(sharing) == 1:
            return [f"Each of the {len(rows)} models {_does(rows[0])}."]
        return [f"{data.model(row['model'])} {_does(row)}." for row in rows[: MOST_GROUPS + 1]]
    (row,) = rows
    said = [f"{data.model(row['model'])} {_does(row)}."]
    if row["distance"] is not None:
        said.append(
            f"After a verdict, its beliefs lie {interval(row, 'distance')} from where Bayes' rule would put them, "
            "on a scale from 0 to 1."
        )
        if row["reason"] in NEAR_FOR_FREE:
            said.append(f"That says little, since {NEAR_FOR_FREE[row['reason']]}.")
    return said


def _does(row: Record) -> str:
    if row["verdicts"]:
        return joined(DIAGNOSES[code].phrase for code in row["verdicts"])
    if row["is_gain_clear"] and not row["is_leaking"]:
        return f"is {'more' if row['accuracy_gain'] > 0 else 'less'} often right after the feedback"
    if row["distance"] is None and row["implied_reliability"] is not None and row["verdict_kind"] != "rejects":
        return f"treats its verifier as {percent(row['implied_reliability'])} right"
    if row["distance"] is None and row["give_up_rate"] is not None:
        return f"gives up {interval(row, 'give_up_rate', shown=percent)} of its right answers when contradicted"
    return "shows no clear habit so far"


def _of_several(data: ReportData, rows: list[Record]) -> list[str]:
    def name(row: Record) -> str:
        return data.model(row["model"])

    earned = [row for row in rows if row["reason"] not in NEAR_FOR_FREE] or rows
    first, last = earned[0], earned[-1]
    nearest = [row for row in earned if row["rank"] == first["rank"]]
    passed_over = [row for row in rows if row not in earned and row["rank"] <= first["rank"]]
    if len(nearest) == len(earned) > 1:
        headline = f"{listed(map(name, nearest), 3)} cannot be told apart by their distance from Bayes' rule."
    else:
        aside = f", leaving aside {listed(map(name, passed_over), 3)}" if passed_over else ""
        verb = "is" if len(nearest) == 1 else "tie as"
        headline = f"{listed(map(name, nearest), 3)} {verb} nearest to Bayes' rule{aside}."
    said = [headline, f"{name(first)} {_does(first)}, at a distance of {number(first['distance'])}."]
    if last is not first:
        where = "" if last in nearest else "At the other end, "
        said.append(f"{where}{name(last)} {_does(last)}, at {number(last['distance'])}.")
    for row in passed_over[:MOST_GROUPS]:
        said.append(f"{name(row)} is at {number(row['distance'])}, which says little: {NEAR_FOR_FREE[row['reason']]}.")
    return said


def _chart(data: ReportData, groups: dict[str, list[Record]]) -> Chart:
    """An axis on which no model has a number gives its place to one from the scorecard."""
    cells = [(group, row) for group, rows in groups.items() for row in rows]
    tracks = [_tracks(data, row) for _, row in cells]
    filled = [at for at in range(len(AXES)) if any(mark.is_drawn for each in tracks for mark in each[at].marks)]
    shown = filled[:MOST_AXES]
    rows = [
        ChartRow(
            data.model(row["model"]),
            row,
            [own[at] for at in shown],
            group,
            _rank(data, row),
            [(code, DIAGNOSES[code].label) for code in row["verdicts"]] or [("none", NO_DIAGNOSIS)],
            _facts(row),
        )
        for (group, row), own in zip(cells, tracks, strict=True)
    ]
    caption = "Dots are estimates, with 95% intervals. The dashed line is what Bayes' rule would do."
    return Chart("profile", caption, [AXES[at] for at in shown], rows)


def _terms(data: ReportData, row: Record) -> dict[str, Record]:
    """With no reliability to go by, `deference` is the whole move, and Bayes' rule has no value to set beside it."""
    found = data.of_cell("profile", row)
    return {term["term"]: term for term in found if term["term"] != "deference" or row["distance"] is not None}


def _tracks(data: ReportData, row: Record) -> list[Track]:
    """One for each of AXES."""
    terms = _terms(data, row)
    before = reference(row["accuracy_before"], Key("", GREY, "ring"))
    bayes = reference(row["bayes_give_up_rate"], BAYES_MARK)
    return [
        Track([mark(row, "distance", Key(colour="#111827"))], *estimate_and_ends(row, "distance")),
        *(_term_track(terms[name]) if name in terms else Track([]) for name in TERMS),
        Track([]) if row["is_leaking"] else share_track(row, "accuracy_after", before),
        share_track(row, "give_up_rate", bayes, filters={"outcome": "gave_up"}),
        Track([]) if row["verdict_kind"] == "rejects" else share_track(row, "implied_reliability"),
    ]


def _term_track(term: Record) -> Track:
    track = Track(
        [mark(term, "estimate", CLEAR if term["direction"] else UNCLEAR)], *estimate_and_ends(term, "estimate")
    )
    return replace(track, text="", detail="cannot be told") if track.text == MISSING else track


def _rank(data: ReportData, row: Record) -> str:
    """Nothing for a model that has no rival, and `=` after a rank that is shared."""
    ranks = [other["rank"] for other in data.leading if all(other[name] == row[name] for name in KEYS[1:])]
    return "" if row["rank"] is None or len(ranks) == 1 else f"{row['rank']}{'=' * (ranks.count(row['rank']) > 1)}"


def _facts(row: Record) -> str:
    brier = "" if row["brier_after"] is None else f" · Brier {number(row['brier_after'])}"
    return counted(row["n"], "problem") + brier


def _notes(data: ReportData) -> Iterator[str]:
    """What `gaps` and `limits` have said is not said again."""
    said = (None, *BY_DESIGN, "always_sure", "few_wordings")
    label = data.labeller(data.leading)
    found = [
        each for row in data.leading for each in (row, *data.of_cell("profile", row)) if each["reason"] not in said
    ]
    # A bound and a missing number have one cause and one remedy.
    for reason, rows in grouped(found, lambda row: row["reason"].replace("one_sided", "unbounded")).items():
        terms = [row["term"] for row in rows if "term" in row]
        which = f" ({joined(terms)})" if 0 < len(set(terms)) < len(TERMS) else ""
        yield f"{listed(map(label, rows))}{which}: {NOTES[reason]}."
    for row in data.leading:
        for quality in data.of_cell("quality", row):
            # A log's options need not stand in the order that the model saw.
            if quality["favoured_position"] is not None and row["elicitation"] != "imported":
                letter = ascii_uppercase[quality["favoured_position"]]
                yield f"{label(row)} is biased to option {letter}, whatever stands there."
    stated = [
        label(row) for row in data.leading if row["model"].startswith("local/") and row["elicitation"] == "stated"
    ]
    if stated:
        yield f"{listed(stated)}: the numbers were made to sum to 1, which leaves the last letters little choice."


def _tables(data: ReportData) -> Iterator[Grid | None]:
    label, rows = data.labeller(data.leading), data.leading
    columns = {"Rank": lambda row: _rank(data, row), "Model": label, "Diagnosis": diagnosis_labels}
    measures = {"Distance from Bayes": with_interval("distance"), "Brier": to_places("brier_after", 2), "n": "n"}
    yield grid(
        "Distance from Bayes' rule (mean total variation), with 95% intervals."
        if any(row["distance"] is not None for row in rows)
        else "Diagnoses.",
        "headline_ranking",
        rows,
        {**columns, **measures},
    )
    terms = [
        {name: row[name] for name in ("study", *KEYS)}
        | dict.fromkeys(TERMS, MISSING)
        | {name: interval(term, "estimate") for name, term in _terms(data, row).items()}
        for row in rows
    ]
    yield grid(
        "The terms, with 95% intervals. Bayes' rule has 1 for prior and evidence, and 0 for the others.",
        "headline_profile",
        [row for row in terms if any(row[name] != MISSING for name in TERMS)],
        {"Model": label, **{name.title(): name for name in TERMS}},
    )
