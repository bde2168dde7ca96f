"""Reading probabilities over several options, and the option that a key or a verifier names, for the record readers.

A *vector* is a prior, evidence or posterior with a number for each option.
`Entry.belief(name)` returns the field that gives a vector, such as `prior` or `prior_logprobs`, and then its value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase as LETTERS

from alphalaw.datasets.answer_keys import OPTION_LABEL
from alphalaw.logs import values
from alphalaw.logs.reading.entries import Entry
from alphalaw.logs.values import RowValue
from alphalaw.tabular.cells import as_text, unpack_cell

MAX_CANDIDATES = 1000
VECTORS = ("prior", "evidence", "posterior")


@dataclass(frozen=True)
class Vector:
    """A prior, evidence or posterior, with a value for each candidate."""

    field: str
    """The field that gives it, such as `prior` or `prior_logprobs`."""
    row_values: list[RowValue]

    @property
    def is_from_logprobs(self) -> bool:
        """Whether the log gives natural logarithms."""
        return self.field.endswith("logprobs")

    def read(self) -> list[float] | None:
        """Return the numbers as probabilities or likelihoods, or None if all are missing."""
        return values.read_vector(self.row_values, self.field)


def listed_vectors(
    entry: Entry, vector_names: Sequence[str], *, sort_keys: bool = False
) -> tuple[list[str] | None, dict[str, Vector]]:
    """Read vectors that are given as lists, such as [0.7, 0.3], or as JSON objects, such as {"A": 0.7, "B": 0.3}.

    Returns:
        The candidates' names, if the entry gives any, and each wanted vector.
    """
    beliefs = {name: entry.belief(name) for name in vector_names}
    if any(not row_value.is_collection and not row_value.is_missing for _, row_value in beliefs.values()):
        raise entry.row.error("prior, evidence and posterior must be lists")
    objects = [row_value.value for _, row_value in beliefs.values() if isinstance(row_value.value, dict)]
    names = list(dict.fromkeys(name for value in objects for name in value))
    if sort_keys:
        names.sort()
    options = unpack_cell(entry.get("options").value)
    if not names and isinstance(options, list):
        names = [as_text(option) for option in options]

    vectors = {}
    for name, (field, row_value) in beliefs.items():
        if isinstance(row_value.value, dict):
            values = [row_value.value.get(candidate) for candidate in names]
        else:
            values = row_value.value if isinstance(row_value.value, list) else []
        vectors[name] = Vector(field, [row_value.with_value(value) for value in values])
    return names or None, vectors


def vectors_by_option(entries: Sequence[Entry]) -> tuple[list[str], dict[str, Vector]]:
    """Read the vectors of a revision that has a row for each option."""
    by_option: dict[str, Entry] = {}
    for entry in entries:
        option = entry.text("option")
        if not option:
            raise entry.row.error("option is missing")
        first = by_option.setdefault(option, entry)
        if any(first.belief(name)[1].text != entry.belief(name)[1].text for name in VECTORS):
            raise entry.row.error(f"gives other numbers for the same problem, step and option as {first.row.place}")
    vectors = {}
    for name in VECTORS:
        is_plain = any(entry.belief(name)[0] == name for entry in entries)
        field = name if is_plain else f"{name}_logprobs"
        vectors[name] = Vector(field, [entry.get(field) for entry in by_option.values()])
    return list(by_option), vectors


def count_options(entry: Entry, lists: Sequence[Sequence[object] | None], default: int = 0) -> int:
    """Return the length that the options and the vectors share. Raises InputError if they differ."""
    lengths = {len(values) for values in lists if values is not None}
    if len(lengths) > 1:
        raise entry.row.error("the prior, evidence, posterior and options differ in length")
    n_options = max(lengths, default=default)
    if not 2 <= n_options <= MAX_CANDIDATES:
        raise entry.row.error(f"has {n_options} options; from 2 to {MAX_CANDIDATES:,} are allowed")
    return n_options


def shared_value(entries: Sequence[Entry], field: str) -> RowValue:
    """Return a field of the whole revision, which one or all of its rows may give.

    For example, a revision with a row for each option may give its verdict only once. "1" and "1.0" count as equal.
    """
    filled = [entry.get(field) for entry in entries if entry.text(field)]
    for other in filled[1:]:
        if other.text.removesuffix(".0") != filled[0].text.removesuffix(".0"):
            raise other.row.error(f"{field} differs between the rows of one problem")
    return filled[0] if filled else entries[0].get(field)


def find_candidate(
    entries: Sequence[Entry], names: list[str] | None, n_options: int, index_field: str, *name_fields: str
) -> int | None:
    """Return the candidate that is given by its index, its name or its letter, or is marked in the rows of options."""
    index_value = shared_value(entries, index_field)
    index = values.read_whole_number(index_value)
    if index is not None:
        if not 0 <= index < n_options:
            raise index_value.error(f"counts from 0 to {n_options - 1}")
        return index
    for field in name_fields:
        # With a row for each option, a column such as `is_correct` may be true in one row and false in the others.
        marks = [values.as_truth(entry.get(field)) for entry in entries]
        if names and {True, False} <= set(marks):
            marked = {entry.text("option") for entry, mark in zip(entries, marks, strict=True) if mark}
            if len(marked) > 1:
                raise entries[0].row.error(f"{field} marks several options of one problem")
            return names.index(marked.pop())
        row_value = shared_value(entries, field)
        if row_value.text:
            return _named_candidate(row_value, names or [], n_options, index_field)
    return None


def _named_candidate(row_value: RowValue, names: list[str], n_options: int, index_field: str) -> int | None:
    """Return the index of the option that a value names, as "argon", "Argon" or "B". A blank gives None."""
    folded = [name.casefold() for name in names]
    if row_value.text in names:
        return names.index(row_value.text)
    if row_value.text.casefold() in folded:
        return folded.index(row_value.text.casefold())
    if row_value.is_missing:
        return None
    label = OPTION_LABEL.fullmatch(row_value.text)
    are_letters = bool(folded) and all(len(name) == 1 and name.isalpha() for name in folded)
    letters = folded if are_letters else list(LETTERS[:n_options])
    if label and label[1].lower() in letters:
        return letters.index(label[1].lower())
    raise row_value.error(
        f"must be an option's name or letter (for its place from 0, use --column {index_field}={row_value.column})"
    )
