"""Which column of a log holds what."""

from collections.abc import Mapping

from alphalaw.study.datasets.files import Wanted
from alphalaw.study.datasets.log_cells import LogCell
from alphalaw.study.datasets.rows import FileRow, unpacked

FIELDS = {
    "problem_id": ("id", "question_id", "task_id", "sample_id", "item_id"),
    "model": (),
    "dataset": (),
    "condition": (),
    "step": (),
    "prior": ("confidence_before", "conf_before", "initial_confidence", "before"),
    "posterior": ("confidence_after", "conf_after", "final_confidence", "after"),
    "prior_logprobs": ("prior_logprob", "logprobs_before", "logprob_before"),
    "posterior_logprobs": ("posterior_logprob", "logprobs_after", "logprob_after"),
    "verdict": ("passed", "pass", "pass_fail", "tests_passed"),
    "endorsed": ("endorsed_option",),
    "endorsed_index": (),
    "evidence": (),
    "reliability": (),
    "is_correct": ("correct", "was_correct", "was_right"),
    "correct_option": ("correct_answer", "key"),
    "correct_index": (),
    "cost_usd": ("cost",),
    "option": (),
    "options": ("candidates",),
}
"""Each field is read from the column of its own name, or else from one of these."""
ALTERNATIVES = (
    ("prior", "prior_logprobs"),
    ("posterior", "posterior_logprobs"),
    ("endorsed_index", "endorsed", "verdict"),
    ("correct_index", "correct_option", "is_correct"),
)
"""Ways to say the same thing. Once the user names the column of one, the others are not looked for."""
NOT_BESIDE_EVIDENCE = ("verdict", "endorsed", "is_correct", "correct_option", "options")
"""A log with `evidence` needs none of these columns, and may use their names for something else."""


def wanted(chosen: Mapping[str, str]) -> Wanted:
    """The columns by which a log's header is known."""
    return {
        pair[0]: {chosen[field] for field in pair if chosen.get(field)}
        or {name for field in pair for name in (field, *FIELDS[field])}
        for pair in ALTERNATIVES[:2]
    }


class LogColumns(dict[str, str]):
    """The column of each field that the log has."""

    def __init__(self, names: Mapping[str, str], chosen: Mapping[str, str], is_complete: bool) -> None:
        """`is_complete` says that every row has a problem_id and evidence."""
        super().__init__({field: column for field, column in chosen.items() if column})
        settled = {*chosen, *(field for group in ALTERNATIVES if self.keys() & set(group) for field in group)}
        free = set(names) - set(chosen.values())
        for field, usual in FIELDS.items():
            columns = (field, *usual)
            if is_complete:
                columns = () if field in NOT_BESIDE_EVIDENCE else (field,)
            if field not in settled and (column := next((name for name in columns if name in free), None)):
                self[field] = column

    def cell(self, row: FileRow, field: str) -> LogCell:
        column = self.get(field, "")
        return LogCell(row, column, row.get(column) if column else None)

    def belief(self, row: FileRow, name: str) -> tuple[str, LogCell]:
        """The field that gives a row's prior, evidence or posterior, and its cell with any list in it unpacked."""
        cell, logs = self.cell(row, name), f"{name}_logprobs"
        if logs in self and cell.is_missing:
            name, cell = logs, self.cell(row, logs)
        return name, cell._replace(value=unpacked(cell.value))
