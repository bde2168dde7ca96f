"""A user's own problems: question, answer, and optionally id, options and domain."""

import json
import re
from string import ascii_lowercase

from alphalaw.datasets.files import Row, as_text
from alphalaw.datasets.problem import Layout, Problem, multiple_choice, open_problem, true_or_false

LETTER = re.compile(r"\(?\s*([A-Za-z])\s*[).]?")
NEAR_OPTIONS = re.compile(r"(choices?|options?|answers)(_?[a-z0-9])?")


def read(row: Row) -> Problem:
    for column in ("id", "question", "domain"):
        if isinstance(row.cells.get(column), list | dict):
            raise row.error(f"{column} must be text")
    id, question, answer, domain = (row.text(column) for column in ("id", "question", "answer", "domain"))
    if not answer or isinstance(row.cells["answer"], dict):
        raise row.error("the answer is missing")
    if options := _options(row):
        return multiple_choice(row, id, question, options, _correct_option(row, options, answer), domain)
    if answer.lower() in ("true", "false"):
        return true_or_false(row, id, question, answer.lower() == "true", domain)
    if stray := [name for name in row.cells if NEAR_OPTIONS.fullmatch(name) and row.text(name) not in ("", "[]")]:
        raise row.error(f"'{stray[0]}' is not read; give the choices as a list named options, or as columns A, B, ...")
    return open_problem(row, id, question, _open_answer(row, answer), domain, "plain")


def _options(row: Row) -> list[str]:
    listed = row.cells.get("options")
    if isinstance(listed, str) and listed.strip():
        try:
            listed = json.loads(listed, parse_float=str, parse_int=str)
        except (ValueError, RecursionError):
            raise row.error('options must be a list such as ["yes", "no"], or columns A, B, ...') from None
    elif not as_text(listed):
        letters = [letter for letter in ascii_lowercase if row.text(letter)]
        listed = [row.text(letter) for letter in ascii_lowercase if letters and letter <= letters[-1]]
    if not isinstance(listed, list) or any(isinstance(option, list | dict) for option in listed):
        raise row.error("options must be a list of texts")
    options = [as_text(option) for option in listed]
    if "" in options:
        raise row.error(f"option {options.index('') + 1} is empty")
    return options


def _correct_option(row: Row, options: list[str], answer: str) -> str:
    by_text = {answer} & set(options) or {option for option in options if option.casefold() == answer.casefold()}
    letter = LETTER.fullmatch(answer)
    index = ascii_lowercase.index(letter[1].lower()) if letter else len(options)
    meant = by_text | set(options[index : index + 1])
    if not meant:
        raise row.error(f"the answer '{answer[:80]}' is neither the letter nor the text of an option")
    if len(meant) > 1:
        choices = " or ".join(f"({ascii_lowercase[options.index(option)].upper()})" for option in sorted(meant))
        raise row.error(f"the answer '{answer[:80]}' is ambiguous: it could be option {choices}; write it in that form")
    return meant.pop()


def _open_answer(row: Row, answer: str) -> str:
    if not re.fullmatch(r"[-+]?[\d.]*\d,\d+\s*%?", answer):
        return answer
    if row.has_decimal_commas and "." not in answer and not re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}\s*%?", answer):
        return answer.replace(",", ".")
    raise row.error(
        f"the comma in the answer '{answer}' is ambiguous; write a decimal point, no thousands mark, or a list in [ ]"
    )


LAYOUT = Layout(frozenset({"question", "answer"}), read)
