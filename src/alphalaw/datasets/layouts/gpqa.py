"""GPQA's CSV."""

from alphalaw.datasets.files import Row
from alphalaw.datasets.problem import Layout, Problem, SkipRow, multiple_choice

ANSWERS = ("correct_answer", "incorrect_answer_1", "incorrect_answer_2", "incorrect_answer_3")


def read(row: Row) -> Problem:
    options = [row.text(column) for column in ANSWERS]
    if not all(options):
        raise SkipRow("an option is empty")
    if options[0] in options[1:]:
        raise SkipRow("the correct answer is also listed as incorrect")
    id, question, domain = row.text("record_id"), row.text("question"), row.text("high_level_domain")
    # The correct answer always comes first, so the file's order must never be shown.
    return multiple_choice(row, id, question, options, options[0], domain, is_ordered=False)


LAYOUT = Layout(frozenset({"question", *ANSWERS}), read)
