"""A column of a results table, described once for sentences, tables, figures and the links to its conversations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from ruamel.yaml import YAML

from alphalaw.report.numbers import MISSING, money, number, percent, points
from alphalaw.store.results.table import TableRow

FORMATS: dict[str, Callable[[Any], str]] = {
    "plain": lambda value: number(value) if isinstance(value, float) else str(value),
    "signed": partial(number, signed=True),
    "precise": partial(number, places=3),
    "signed_precise": partial(number, signed=True, places=3),
    "fine": partial(number, places=4),
    "exact": "{:g}".format,
    "p": lambda value: "< 0.001" if value < 0.001 else number(value, places=3),
    "percent": percent,
    "share": percent,
    "points": points,
    "money": money,
}
AXES: dict[str, TableRow] = {
    "share": {"ticks": {0: "0%", 0.5: "50%", 1: "100%"}},
    "points": {"rule": 0, "covers": [-0.05, 0.05]},
}
SPELLINGS = {"alpha": "α", "tau": "τ", "delta": "Δ", "r2": "R²", "is": "", "bayes": "Bayes", "f": "F", "k": "K"}
SPELLINGS |= {word: word.upper() for word in ("sd", "kl", "anova", "ece")}
WITH_CI = ("alpha", "tau", "estimate", "distance")
"""Those whose interval is `ci_low` to `ci_high`. Any other's is `NAME_low` to `NAME_high`."""
FILTERS = ("study", "model", "dataset", "elicitation", "condition", "team", "problem_id")


def address(row: TableRow, *tags: str, n: int | None = None) -> str:
    """Of the row's conversations that have these tags and the row's own in one round; sql/report/conversations.sql has them.

    A row that rests on several conditions lists them as `conditions`. `n` is how many conversations that should
    be, for a page that holds only some.
    """
    filters = {name: row[name] for name in FILTERS if row.get(name) is not None}
    filters |= {"condition": row["conditions"]} if "conditions" in row else {}
    wanted = list(dict.fromkeys([*row.get("tags", ()), *tags]))
    return "#conversations?" + urlencode(filters | {"tag": wanted, "n": [] if n is None else n}, doseq=True)


@dataclass(frozen=True)
class Column:
    """A row may have `NAME_of`, with the filters and tags that hold for this column alone."""

    name: str
    title: str
    format: str = "plain"
    words: Mapping[Any, str] = field(default_factory=dict)
    """What is shown in place of these values."""
    hint: str = ""
    meaning: str = ""
    rule: float | None = None
    """Where a dashed line crosses its axis, such as at Bayes' value."""
    covers: Sequence[float] = ()
    """Values that its axis must reach, whatever the data."""
    ticks: Mapping[float, str] | None = None
    references: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """The columns that it is drawn beside, each with its name in the legend and its shape."""
    among: Sequence[str] = ("usable",)
    """The tags of the conversations that it rests on."""
    counts: Sequence[str] = ()
    """For a rate, the further tags of those that it counts."""

    def shown(self, value: Any) -> str:
        if isinstance(value, bool) and not self.words:
            return "yes" if value else "no"
        return self.words.get(value) or FORMATS[self.format](value)

    def ends(self, row: TableRow) -> tuple[float | None, float | None]:
        prefix = "ci" if self.name in WITH_CI and f"{self.name}_low" not in row else self.name
        return row.get(f"{prefix}_low"), row.get(f"{prefix}_high")

    def has(self, row: TableRow) -> bool:
        """Whether the row has a value or a bound."""
        return row.get(self.name) not in (None, "") or self.ends(row) != (None, None)

    def value(self, row: TableRow) -> str:
        (low, high), value = self.ends(row), row.get(self.name)
        if value is not None:
            return self.shown(value)
        if low is not None:
            return f"over {self.shown(low)}"
        return MISSING if high is None else f"under {self.shown(high)}"

    def interval(self, row: TableRow) -> str:
        ends = self.ends(row)
        return "" if row.get(self.name) is None or None in ends else f"[{', '.join(map(self.shown, ends))}]"

    def estimate(self, row: TableRow) -> str:
        """Such as `0.71 [0.68, 0.73]`."""
        return f"{self.value(row)} {self.interval(row)}".strip()

    def fraction(self, row: TableRow) -> list[tuple[str, str]]:
        """A rate's count and its total, each with the address of its conversations; nothing for any other column."""
        count, total = row.get(f"{self.name}_count"), row.get(f"{self.name}_total")
        if count is None or not total or row.get(self.name) is None:
            return []
        return [(f"{round(count, 1):,.10g}", self.address(row)), (f"{total:,}", address(row, *self.among, n=total))]

    def count(self, row: TableRow) -> str:
        """Such as `2 of 12`."""
        return " of ".join(text for text, _ in self.fraction(row))

    def rate(self, row: TableRow) -> str:
        """Such as `2 of 12 (17%)`."""
        return f"{self.count(row)} ({self.value(row)})" if self.count(row) else self.value(row)

    def text(self, row: TableRow) -> str:
        return ", ".join(filter(None, [self.estimate(row), self.count(row)]))

    def address(self, row: TableRow) -> str:
        n = row.get(f"{self.name}_{'count' if self.counts else 'total'}")
        return address(row | row.get(f"{self.name}_of", {}), *self.among, *self.counts, n=n)

    def numbers(self, row: TableRow) -> TableRow:
        """Its estimate, ends and counts, each under a name of its own."""
        parts = dict(zip(("low", "high"), self.ends(row), strict=True))
        parts |= {part: row.get(f"{self.name}_{part}") for part in ("count", "total")}
        return {self.name: row.get(self.name)} | {f"{self.name}_{part}": value for part, value in parts.items()}

    def hover(self, row: TableRow) -> list[str]:
        n = row.get(f"{self.name}_n", row.get("n"))
        lines = [f"{self.title}: {self.estimate(row)}", self.count(row) or ("" if n is None else f"n = {n:,}")]
        references = {label: row.get(name) for name, (label, _) in self.references.items()} or {"reference": self.rule}
        return lines + [f"{name}: {self.shown(value)}" for name, value in references.items() if value is not None]


@cache
def specification(path: str) -> Any:
    return YAML(typ="safe").load((files("alphalaw.report") / path).read_text(encoding="utf-8"))


@cache
def column(name: str) -> Column:
    """As columns.yaml describes it."""
    given = specification("columns.yaml").get(name, {})
    words = " ".join(SPELLINGS.get(word, word) for word in name.split("_")).strip()
    title = words[0].upper() + words[1:] if len(words.split()[0]) > 1 else words
    return Column(**{"name": name, "title": title} | AXES.get(given.get("format"), {}) | given)
