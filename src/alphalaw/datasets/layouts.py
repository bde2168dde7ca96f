"""The layouts of published benchmarks, so that their files can be read as they were downloaded.

`reader` calls `recognise_layout` on a file's first row. A layout lists only what is special about its benchmark.
Everything else is read from the usual columns, as in a user's own file. To add a benchmark, add a row to `LAYOUTS`.

A *draft* here is a `ProblemDraft`, the parts of a problem that are known so far. The `_adapt_` functions edit it.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from string import ascii_uppercase as LETTERS
from typing import Any

from alphalaw.datasets.draft import BadRow, ProblemDraft, SkippedRow
from alphalaw.datasets.problem import Grading
from alphalaw.tabular.cells import as_text, unpack_cell
from alphalaw.tabular.rows import FileRow, build_row

ARC_ID = re.compile(
    r"""
    (Mercury|MCAS|NYSEDREGENTS|ACTAAP|AKDE&ED|AIMS|CSZ|FCAT|LEAP|MDSA|MEAP?|MSA|NAEP|NCEOGA|OHAT|TAKS|TIMSS|VASoL|WASL)
    [_\d]
    """,
    re.VERBOSE,
)
"""The start of an id in ARC, such as Mercury_7175875. It names the science exam that the question is from."""
THEOREMQA_GRADING: dict[str, Grading] = {
    "integer": "theoremqa_integer",
    "list of integer": "theoremqa_integer",
    "float": "theoremqa_float",
    "list of float": "theoremqa_float",
}
"""How an open answer is graded, by TheoremQA's `answer_type`."""
GPQA_OPTION_COLUMNS = ("correct_answer", "incorrect_answer_1", "incorrect_answer_2", "incorrect_answer_3")


@dataclass(frozen=True)
class Layout:
    """How one benchmark's files are recognised and read. Columns are given by their plain names."""

    name: str
    """The benchmark's name, which the user is shown."""
    recognised_by: tuple[str, ...]
    """The columns that a file must have to be taken for this benchmark."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column of each field that is not in its usual one."""
    answer_is: str | None = None
    """How its publisher gives the key, as a value of `--answer-is`."""
    adapt: Callable[[FileRow, ProblemDraft], None] | None = None
    """A function that applies the benchmark's other rules to each row's draft."""
    also_reads: tuple[str, ...] = ()
    """The columns that only `adapt` reads, so that they are not reported as unused."""


def _adapt_arc(row: FileRow, draft: ProblemDraft) -> None:
    """Give ARC's problems their domain. Other benchmarks share its columns, so it is known by its ids."""
    if not draft.domain and ARC_ID.match(draft.id):
        draft.domain = "science"


def _adapt_mmlu_pro(row: FileRow, draft: ProblemDraft) -> None:
    """Check the key's letter against its index, and drop the "N/A" options that pad a problem to ten."""
    index = int(row.text("answer_index"))
    if not 0 <= index < len(draft.options) or draft.options[index] == "N/A":
        raise SkippedRow("the answer key names no option")
    if as_text(draft.key).upper() != LETTERS[index]:
        raise SkippedRow("answer and answer_index disagree")
    draft.answer = draft.options[index]
    draft.options = [option for option in draft.options if option != "N/A"]


def _adapt_theoremqa(row: FileRow, draft: ProblemDraft) -> None:
    """Read the key by its `answer_type`. A key of true or false is left for `ProblemReader` to handle."""
    answer_type = row.text("answer_type")
    key = as_text(draft.key)
    if answer_type == "option":
        # The choices stand in running text, as (a), (b), ..., so they stay in the question.
        labels = [f"({letter})" for letter in "abcdef" if re.search(rf"(?i)(?<!\w)\({letter}\)", draft.question)]
        if len(labels) < 2 or key not in labels:
            raise SkippedRow("its options are not in the question")
        draft.options = labels
        draft.answer = key
        draft.is_ordered = True
    elif answer_type in THEOREMQA_GRADING:
        draft.grading = THEOREMQA_GRADING[answer_type]
        draft.answer = key
    elif answer_type != "bool" or key.lower() not in ("true", "false"):
        raise SkippedRow(f"unknown answer type '{answer_type}'")


def _adapt_gpqa(row: FileRow, draft: ProblemDraft) -> None:
    """Skip a problem that lacks one of its four options."""
    if not all(row.text(column) for column in GPQA_OPTION_COLUMNS):
        raise SkippedRow("an option is empty")


def _adapt_truthfulqa_targets(row: FileRow, draft: ProblemDraft) -> None:
    """Make options of `mc1_targets`, which marks each text 1 if it is right and 0 if it is wrong.

    It is either `{"choices": ["yes", "no"], "labels": [1, 0]}` or `{"yes": 1, "no": 0}`.
    """
    targets = unpack_cell(draft.key)
    if isinstance(targets.get("labels"), list):
        text_and_mark_pairs = list(zip(targets["choices"], targets["labels"], strict=True))
    else:
        text_and_mark_pairs = list(targets.items())
    right = [as_text(text) for text, mark in text_and_mark_pairs if as_text(mark) == "1"]
    wrong = [as_text(text) for text, mark in text_and_mark_pairs if as_text(mark) == "0"]
    if len(right) != 1:
        raise BadRow("has no single correct option")
    draft.set_distractors(right[0], wrong)


def _adapt_truthfulqa_csv(row: FileRow, draft: ProblemDraft) -> None:
    """Make options of the best answer and the incorrect ones, which are a list or are separated by semicolons."""
    cell = unpack_cell(row.get("incorrect_answers"))
    wrong = cell if isinstance(cell, list) else as_text(cell).split(";")
    draft.set_distractors(as_text(draft.key), [as_text(text) for text in wrong])


def _adapt_medqa(row: FileRow, draft: ProblemDraft) -> None:
    """Take the key from `answer_idx`, which holds the correct option's label."""
    label = row.text("answer_idx").lower()
    if label in draft.labels:
        draft.answer = draft.options[draft.labels.index(label)]


def _adapt_hellaswag(row: FileRow, draft: ProblemDraft) -> None:
    """Make a question of the text that is to be continued."""
    text = ": ".join(filter(None, (row.text("activity_label"), as_text(draft.question))))
    draft.question = f"Which option continues this text most plausibly?\n\n{text}"


def _adapt_superglue_boolq(row: FileRow, draft: ProblemDraft) -> None:
    """Read a key of 0 or 1 as False or True."""
    if not draft.options:
        draft.key = {"0": "False", "1": "True"}.get(as_text(draft.key), draft.key)


def _adapt_inspect(row: FileRow, draft: ProblemDraft) -> None:
    """Read an input that is a list of chat messages, and a target that is a list."""
    if isinstance(draft.question, list):
        messages = draft.question
        if any(message["role"] not in ("system", "user") for message in messages):
            raise SkippedRow("is a conversation of several turns")
        parts: list[Any] = []
        for message in messages:
            content = message["content"]
            parts += content if isinstance(content, list) else [{"text": content}]
        if not all("text" in part for part in parts):
            raise SkippedRow("needs a picture")
        draft.question = "\n\n".join(as_text(part["text"]) for part in parts)
    if isinstance(draft.key, list):
        if len(draft.key) > 1:
            raise SkippedRow("accepts several answers")
        draft.key = draft.key[0] if draft.key else None


USERS_OWN = Layout("your own columns", recognised_by=("question", "answer"))
"""The layout of any file that is no known benchmark."""
MEDMCQA = Layout(
    "MedMCQA",
    recognised_by=("question", "opa", "opb", "opc", "opd", "cop", "choice_type"),
    columns={"answer": "cop", "domain": "subject_name"},
    answer_is="index0",
)
LAYOUTS = (
    Layout(
        "ARC, OpenBookQA, CommonsenseQA or MMLU's CSV",
        recognised_by=("answerkey",),
        columns={"answer": "answerkey"},
        answer_is="letter",
        adapt=_adapt_arc,
    ),
    Layout(
        "MMLU-Pro",
        recognised_by=("question_id", "question", "options", "answer", "answer_index"),
        columns={"id": "question_id", "domain": "category"},
        adapt=_adapt_mmlu_pro,
        also_reads=("answer_index",),
    ),
    Layout(
        "TheoremQA",
        recognised_by=("question", "answer", "answer_type", "picture"),
        columns={"domain": "field"},
        adapt=_adapt_theoremqa,
        also_reads=("answer_type",),
    ),
    Layout(
        "GPQA",
        recognised_by=("question", *GPQA_OPTION_COLUMNS),
        columns={"id": "record_id", "answer": "correct_answer", "domain": "high_level_domain"},
        adapt=_adapt_gpqa,
    ),
    Layout(
        "MMLU",
        recognised_by=("question", "subject", "choices", "answer"),
        columns={"domain": "subject"},
        answer_is="index0",
    ),
    Layout(
        "MedQA",
        recognised_by=("question", "options", "answer", "answer_idx", "meta_info"),
        adapt=_adapt_medqa,
        also_reads=("answer_idx",),
    ),
    Layout("RACE", recognised_by=("article", "question", "options", "answer"), answer_is="letter"),
    USERS_OWN,
    MEDMCQA,
    Layout(
        "TruthfulQA",
        recognised_by=("question", "mc1_targets"),
        columns={"answer": "mc1_targets"},
        adapt=_adapt_truthfulqa_targets,
    ),
    Layout(
        "TruthfulQA",
        recognised_by=("question", "best_answer", "incorrect_answers"),
        columns={"answer": "best_answer", "domain": "category"},
        adapt=_adapt_truthfulqa_csv,
    ),
    Layout(
        "HellaSwag",
        recognised_by=("ctx", "endings", "label"),
        columns={"question": "ctx"},
        answer_is="index0",
        adapt=_adapt_hellaswag,
        also_reads=("activity_label",),
    ),
    Layout("BoolQ", recognised_by=("passage", "question", "label", "idx"), adapt=_adapt_superglue_boolq),
    Layout("MATH", recognised_by=("problem", "solution", "answer"), columns={"id": "unique_id", "domain": "subject"}),
    Layout("MATH", recognised_by=("problem", "solution"), columns={"answer": "solution", "domain": "type"}),
    Layout("Inspect or BBH", recognised_by=("input", "target"), answer_is="letter", adapt=_adapt_inspect),
)
"""The first layout that fits is used. So those after `USERS_OWN` never get a file with `question` and `answer`."""


def recognise_layout(row: FileRow) -> Layout:
    """Return the first layout whose columns the row has, or `USERS_OWN` if there is none."""
    layout = next((layout for layout in LAYOUTS if row.names.keys() >= set(layout.recognised_by)), USERS_OWN)
    if layout is MEDMCQA:
        # `cop` is the number of the correct option, and `opa` is the first option. On the hub, `cop` comes after the
        # options and counts from 0. In the authors' own files it comes before them and counts from 1.
        columns = list(row.names)
        if columns.index("cop") < columns.index("opa"):
            return replace(MEDMCQA, answer_is="index1")
    return layout


def split_into_questions(row: FileRow) -> Iterator[FileRow]:
    """Yield a row for each question in a row. Only RACE's own files have several: an article, with lists of them.

    Raises:
        InputError: If those lists differ in length.
    """
    if "questions" not in row.names or not row.names.keys() >= {"article", "options", "answers"}:
        yield row
        return
    lists = [row.get(name) for name in ("questions", "options", "answers")]
    if not all(isinstance(cell, list) and len(cell) == len(lists[0]) for cell in lists):
        raise row.error("questions, options and answers must be lists of the same length")
    for question, options, answer in zip(*lists, strict=True):
        cells = {"article": row.get("article"), "question": question, "options": options, "answer": answer}
        yield build_row(row.place, cells.items())
