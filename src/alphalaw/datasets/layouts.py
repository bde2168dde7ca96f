"""Published benchmarks, told apart by their columns. What no row here says is read from the usual columns."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from string import ascii_uppercase as LETTERS

from alphalaw.datasets.columns import ProblemDraft, Skip, Unusable
from alphalaw.datasets.problem import Grading
from alphalaw.tabular.cells import as_text, unpack_cell
from alphalaw.tabular.rows import FileRow, build_row

ARC_ID = re.compile(
    r"(Mercury|MCAS|NYSEDREGENTS|ACTAAP|AKDE&ED|AIMS|CSZ|FCAT|LEAP|MDSA|MEAP?|MSA|NAEP|NCEOGA|OHAT|TAKS|TIMSS|VASoL|WASL)"
    r"[_\d]"
)
THEOREMQA_GRADING: dict[str, Grading] = {
    "integer": "theoremqa_integer",
    "list of integer": "theoremqa_integer",
    "float": "theoremqa_float",
    "list of float": "theoremqa_float",
}


@dataclass(frozen=True)
class Layout:
    name: str
    signature: str
    """The columns that it is recognised by."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column of each field that is not in its usual one."""
    answer_is: str | None = None
    """How its publisher gives the key."""
    adapt: Callable[[FileRow, ProblemDraft], None] | None = None
    """What else its rows need."""
    also_reads: str = ""
    """The columns that `adapt` reads."""


def _arc(row: FileRow, draft: ProblemDraft) -> None:
    if not draft.domain and ARC_ID.match(draft.id):
        draft.domain = "science"


def _mmlu_pro(row: FileRow, draft: ProblemDraft) -> None:
    index = int(row.text("answer_index"))
    if not 0 <= index < len(draft.options) or draft.options[index] == "N/A":
        raise Skip("the answer key names no option")
    if as_text(draft.key).upper() != LETTERS[index]:
        raise Skip("answer and answer_index disagree")
    draft.answer, draft.options = draft.options[index], [option for option in draft.options if option != "N/A"]


def _theoremqa(row: FileRow, draft: ProblemDraft) -> None:
    kind, key = row.text("answer_type"), as_text(draft.key)
    if kind == "option":
        # The choices stand in running text, as (a), (b), ..., so they stay in the question.
        labels = [f"({letter})" for letter in "abcdef" if re.search(rf"(?i)(?<!\w)\({letter}\)", draft.question)]
        if len(labels) < 2 or key not in labels:
            raise Skip("its options are not in the question")
        draft.options, draft.answer, draft.is_ordered = labels, key, True
    elif kind in THEOREMQA_GRADING:
        draft.grading, draft.answer = THEOREMQA_GRADING[kind], key
    elif kind != "bool" or key.lower() not in ("true", "false"):
        raise Skip(f"unknown answer type '{kind}'")


def _gpqa(row: FileRow, draft: ProblemDraft) -> None:
    if not all(row.text(column) for column in GPQA_OPTIONS.split()):
        raise Skip("an option is empty")


def _truthfulqa(row: FileRow, draft: ProblemDraft) -> None:
    targets = unpack_cell(draft.key)
    is_parallel = isinstance(targets.get("labels"), list)
    pairs = list(zip(targets["choices"], targets["labels"], strict=True) if is_parallel else targets.items())
    right, wrong = ([as_text(text) for text, mark in pairs if as_text(mark) == label] for label in "10")
    if len(right) != 1:
        raise Unusable("has no single correct option")
    draft.set_distractors(right[0], wrong)


def _truthfulqa_csv(row: FileRow, draft: ProblemDraft) -> None:
    wrong = unpack_cell(row.get("incorrect_answers"))
    texts = wrong if isinstance(wrong, list) else as_text(wrong).split(";")
    draft.set_distractors(as_text(draft.key), [as_text(text) for text in texts])


def _medqa(row: FileRow, draft: ProblemDraft) -> None:
    if row.text("answer_idx").lower() in draft.labels:
        draft.answer = draft.options[draft.labels.index(row.text("answer_idx").lower())]


def _hellaswag(row: FileRow, draft: ProblemDraft) -> None:
    start = ": ".join(filter(None, (row.text("activity_label"), as_text(draft.question))))
    draft.question = f"Which option continues this text most plausibly?\n\n{start}"


def _superglue_boolq(row: FileRow, draft: ProblemDraft) -> None:
    if not draft.options:
        draft.key = {"0": "False", "1": "True"}.get(as_text(draft.key), draft.key)


def _inspect(row: FileRow, draft: ProblemDraft) -> None:
    if isinstance(messages := draft.question, list):
        if any(message["role"] not in ("system", "user") for message in messages):
            raise Skip("is a conversation of several turns")
        contents = (message["content"] for message in messages)
        parts = [part for each in contents for part in (each if isinstance(each, list) else [{"text": each}])]
        if not all("text" in part for part in parts):
            raise Skip("needs a picture")
        draft.question = "\n\n".join(as_text(part["text"]) for part in parts)
    if isinstance(draft.key, list):
        if len(draft.key) > 1:
            raise Skip("accepts several answers")
        draft.key = next(iter(draft.key), None)


GPQA_OPTIONS = "correct_answer incorrect_answer_1 incorrect_answer_2 incorrect_answer_3"
MEDMCQA = "question opa opb opc opd cop choice_type"
MMLU_PRO = "question_id question options answer answer_index"
OWN = Layout("your own columns", "question answer")
# The first that fits is used. A file with `question` and `answer` is the user's own unless a row above OWN fits it.
LAYOUTS = (
    Layout("ARC, OpenBookQA, CommonsenseQA or MMLU's CSV", "answerkey", {"answer": "answerkey"}, "letter", _arc),
    Layout("MMLU-Pro", MMLU_PRO, {"id": "question_id", "domain": "category"}, None, _mmlu_pro, "answer_index"),
    Layout("TheoremQA", "question answer answer_type picture", {"domain": "field"}, None, _theoremqa, "answer_type"),
    Layout(
        "GPQA",
        f"question {GPQA_OPTIONS}",
        {"id": "record_id", "answer": "correct_answer", "domain": "high_level_domain"},
        adapt=_gpqa,
    ),
    Layout("MMLU", "question subject choices answer", {"domain": "subject"}, "index0"),
    Layout("MedQA", "question options answer answer_idx meta_info", adapt=_medqa, also_reads="answer_idx"),
    Layout("RACE", "article question options answer", answer_is="letter"),
    OWN,
    Layout("MedMCQA", MEDMCQA, {"answer": "cop", "domain": "subject_name"}, "index0"),
    Layout("TruthfulQA", "question mc1_targets", {"answer": "mc1_targets"}, adapt=_truthfulqa),
    Layout(
        "TruthfulQA",
        "question best_answer incorrect_answers",
        {"answer": "best_answer", "domain": "category"},
        adapt=_truthfulqa_csv,
    ),
    Layout("HellaSwag", "ctx endings label", {"question": "ctx"}, "index0", _hellaswag, "activity_label"),
    Layout("BoolQ", "passage question label idx", adapt=_superglue_boolq),
    Layout("MATH", "problem solution answer", {"id": "unique_id", "domain": "subject"}),
    Layout("MATH", "problem solution", {"answer": "solution", "domain": "type"}),
    Layout("Inspect or BBH", "input target", answer_is="letter", adapt=_inspect),
)
MEDMCQA_FROM_AUTHORS = Layout("MedMCQA", MEDMCQA, {"answer": "cop", "domain": "subject_name"}, "index1")


def layout_of(row: FileRow) -> Layout:
    layout = next((layout for layout in LAYOUTS if row.names.keys() >= set(layout.signature.split())), OWN)
    # The hub's copy counts from 0 and has the key after the options. The authors' files count from 1 and have it first.
    names = list(row.names)
    return MEDMCQA_FROM_AUTHORS if layout.name == "MedMCQA" and names.index("cop") < names.index("opa") else layout


def one_question_each(row: FileRow) -> Iterator[FileRow]:
    """RACE's own files hold an article with lists of its questions, options and answers."""
    if "questions" not in row.names or not row.names.keys() >= {"article", "options", "answers"}:
        yield row
        return
    lists = [row.get(name) for name in ("questions", "options", "answers")]
    if not all(isinstance(cell, list) and len(cell) == len(lists[0]) for cell in lists):
        raise row.error("questions, options and answers must be lists of the same length")
    for question, options, answer in zip(*lists, strict=True):
        cells = {"article": row.get("article"), "question": question, "options": options, "answer": answer}
        yield build_row(row.place, cells.items())
