"""What is said of a study, and in which order. The page, the summaries and the exports all start here."""

from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.blocks import Block, Found, block
from alphalaw.report.columns import specification
from alphalaw.report.data import ReportData
from alphalaw.report.figures import Chart, grouped
from alphalaw.report.numbers import counted, joined, listed
from alphalaw.store.results.table import TableRow


@dataclass(frozen=True)
class Section:
    title: str
    content: Found
    blocks: list[Block]
    short: str = ""
    """Its name in the navigation bar."""
    introduction: str = ""

    @property
    def meanings(self) -> dict[str, str]:
        """Of the columns and the diagnoses in its charts."""
        charts = [each for each in self.blocks if isinstance(each, Chart)]
        codes = {code for chart in charts for row in chart.rows for code, _ in row.get("diagnoses", ())}
        words = {each.title: each.meaning for chart in charts for each in chart.axes if each.meaning}
        return words | {f"“{each.label}”": each.meaning for code, each in DIAGNOSES.items() if code in codes}


NO_RESULT = Section("What was found?", Found(answer=["There is no result to show."]), [])


@dataclass(frozen=True)
class Outline:
    data: ReportData

    def _sections(self, fold: str | None) -> list[Section]:
        """Those in this fold that have something to show. A study with no profile has α among its questions."""

        def fold_of(given: TableRow) -> str | None:
            return None if "short" in given and not self.data.is_profiled else given.get("fold")

        sections = []
        for given in (each for each in specification("sections/sections.yaml") if fold_of(each) == fold):
            finder = given.get("finder") and resolve_name(f"alphalaw.report.sections.{given['finder']}")
            found = finder(self.data) if finder else Found()
            blocks = [made for each in given["blocks"] if (made := block(self.data, found, each))]
            section = Section(given["title"], found, blocks, given.get("short", ""), given.get("introduction", ""))
            sections += [section] if blocks or found.answer else []
        return sections

    @cached_property
    def questions(self) -> list[Section]:
        """The study's own question, and then the others."""
        sections = self._sections(None)
        lead = next((each for each in sections if each.content.design and each.content.answer), NO_RESULT)
        return [lead, *(each for each in sections if each is not lead)]

    @cached_property
    def folded(self) -> dict[str, list[Section]]:
        folds = dict.fromkeys(each["fold"] for each in specification("sections/sections.yaml") if "fold" in each)
        return {fold: sections for fold in folds if (sections := self._sections(fold))}

    @property
    def what_was_done(self) -> str:
        """Who answered how many problems, and what happened next."""
        data = self.data
        design = self.questions[0].content.design
        if not design:
            return ""
        models = list(grouped(data.with_results, "model"))
        who = data.model(models[0]) if len(models) == 1 else f"{len(models)} models"
        answered = f"answered {_count_problems(data)}"
        if not data.is_log:
            how = joined((ELICITATIONS[name].how_the_model_answers for name in data.values("elicitation")), "or")
            return (
                f"{who} {answered} from {listed(data.values('dataset'))} {how}, {design}.{self._name_main_condition()}"
            )
        for column, preposition in (("dataset", "from"), ("condition", "under")):
            if (n_values := len(data.values(column))) > 1:
                answered += f" {preposition} {n_values} {column}s"
        return f"In this log, {'one model' if models == ['imported'] else who} {answered}, {design}."

    def _name_main_condition(self) -> str:
        """Return a further sentence where a run has several conditions, and its first finding is of only one."""
        cells = self.questions[0].content.rows.get("cells", [])
        shown = {row.get("condition") for row in cells}
        n_conditions = len(self.data.values("condition"))
        is_comparison = any("other" in row for row in cells)
        if n_conditions == 1 or len(shown) != 1 or None in shown or is_comparison:
            return ""
        return f" Of its {n_conditions} conditions, the main finding is from {shown.pop()}."


def _count_problems(data: ReportData) -> str:
    """Return such as "30 problems". A problem counts whether or not it was ever asked again."""
    datasets = grouped(data.with_results, "dataset")
    counts = [row for row in data.rows("answered_problems") if row["dataset"] in datasets]
    return counted(sum(row["n_problems"] for row in counts), "problem")
