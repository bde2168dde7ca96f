"""Nested JSON: a list of problems inside an outer object, a list of rounds inside a problem, and so on.

Such a list is expanded into a row for each item. The row keeps the columns of the objects around it. So
{"id": 7, "rounds": [{"answer": "A"}, {"answer": "B"}]} becomes two rows:

    {"id": 7, "answer": "A", "round": 0}
    {"id": 7, "answer": "B", "round": 1}

A *path* is a list's dotted name, such as `result.rounds`. A *named* column is one that the user gave with `--column`.
*List* and *object* mean a JSON array and a JSON object. A *cell* is one value in a row.
`files` calls `expand_nested` before the columns are matched to fields.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from alphalaw.errors import InputError
from alphalaw.logs.fields import PATH_COLUMNS, TURN_CONTENT, usual_names
from alphalaw.logs.formats.log_file import LogFile
from alphalaw.logs.formats.messages import is_transcript
from alphalaw.logs.options import ReadOptions
from alphalaw.tabular.columns import plain_keys, plain_name, split_columns
from alphalaw.tabular.rows import FileRow, build_row

MAX_LEVELS = 5
SAMPLED_ROWS = 50
MOST_FIELDS = 30
"""An object with more keys than this is taken to map ids to values, so its keys are not offered as column names."""
MANY_ITEMS = 15
"""In a file that is one object, a list with at least this many items may be the problems, whatever its name."""
LIST_OF_PROBLEMS = re.compile(r"(?:^|[._])(?:results|records|data|rows|items|examples|instances|problems|questions)$")
LIST_OF_ROUNDS = re.compile(r"(?:^|[._])(?:rounds|turns|iterations|attempts|steps|revisions|history)$")
LIST_OF_AGENTS = re.compile(r"(?:agents|per_?agent|debaters)$")
CONTENT_NAMES = usual_names(*TURN_CONTENT, "posterior_answer", "verdict")
"""The column names that hold what a model answered or how it did, such as `answer` and `correct`."""
ROUND_NAMES = usual_names("round", "step")


def expand_nested(file: LogFile, options: ReadOptions) -> None:
    """Expand the lists that lead to the turns, and say so in the file's layout."""
    rows = _rows_of_keyed_object(file.rows)
    named_columns: set[str] = set()
    for choice in options.columns.values():
        named_columns.update(split_columns(choice))
    named_columns = {column for column in named_columns if column.partition(".")[0] not in PATH_COLUMNS}
    expanded: list[str] = []
    outer_lists: set[str] = set()
    while len(expanded) < MAX_LEVELS:
        all_lists = _names_in_lists(rows)
        lists = {path: names for path, names in all_lists.items() if _may_expand(path, expanded, named_columns)}
        path = _list_to_expand(file.label, rows, lists, named_columns, outer_lists, options)
        if path is None:
            break
        filled = [row for row in rows if row.get(path)]
        if len(filled) < len(rows):
            n_empty = len(rows) - len(filled)
            file.notes.append(f"{file.label}: {n_empty:,} of {len(rows):,} rows have no {path}, and are left out.")
        rows = []
        for row in filled:
            rows += _expand(row, path, _is_named(path, named_columns))
        expanded.append(path)
        outer_lists |= lists.keys() - {path}
    file.rows = _a_row_for_each_agent(rows, options)
    if expanded:
        file.layout = f"a row for each item of {' and '.join(expanded)}"


def nested_columns(cells: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each dotted name that `--column` accepts for these cells, with a value that stands under it."""
    for name, value in cells.items():
        if _is_list_of_objects(value):
            value = value[0]
        if isinstance(value, dict) and prefix.count(".") < MAX_LEVELS and len(value) <= MOST_FIELDS:
            yield from nested_columns(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _rows_of_keyed_object(rows: list[FileRow]) -> list[FileRow]:
    """Turn a file of the form {id: {...}, id: {...}} into a row for each id."""
    values = list(rows[0].cells.values())
    if len(rows) > 1 or len(values) < 2:
        return rows
    are_alike = all(isinstance(value, dict) and value.keys() & values[0].keys() for value in values)
    if not are_alike and not all(map(_is_list_of_objects, values)):
        return rows
    # Keys such as "answer" or "input" are the columns of a single record, and not ids.
    if CONTENT_NAMES & rows[0].names.keys() or {"input", "output"} & rows[0].names.keys():
        return rows
    keyed = []
    for key, value in rows[0].cells.items():
        cells = value if isinstance(value, dict) else {"items": value}
        key_column = "outer.id" if "id" in plain_keys(cells) else "id"
        keyed.append(build_row(f"{rows[0].place}, key '{key[:40]}'", [(key_column, key), *cells.items()]))
    return keyed


def _a_row_for_each_agent(rows: list[FileRow], options: ReadOptions) -> list[FileRow]:
    """Split rows whose named answers are {agent: [answer, ...]} or [{agent: answer}, ...], and add `agent`."""
    column = options.columns.get("answer") or options.columns.get("reply") or options.columns.get("is_correct")
    if not column or "agent" in rows[0].names or not _answers_by_agent(rows[0].get(column)):
        return rows
    split = []
    for row in rows:
        by_agent = _answers_by_agent(row.get(column))
        if not by_agent:
            raise row.error(f"{column} must give each agent's answers, as it does in the first row")
        for agent, answers in by_agent.items():
            cells = _with_value(row.cells, column, answers) | {"agent": agent}
            split.append(build_row(f"{row.place}, agent {agent}", cells.items()))
    return split


def _answers_by_agent(value: Any) -> dict[str, list[Any]]:
    """Return each agent's answers in order, or nothing if the value has another shape.

    Both {"ann": ["A", "B"]} and [{"ann": "A"}, {"ann": "B"}] give {"ann": ["A", "B"]}. In [{"answer": "A"}] the key is
    a field and not an agent.
    """
    if isinstance(value, dict) and all(isinstance(answers, list) for answers in value.values()):
        return value
    if not _is_list_of_objects(value) or CONTENT_NAMES & plain_keys(value[0]).keys():
        return {}
    agents = dict.fromkeys(agent for answers in value for agent in answers)
    return {agent: [answers.get(agent) for answers in value] for agent in agents}


def _is_list_of_objects(value: Any) -> bool:
    if not isinstance(value, list) or not value or not all(isinstance(item, dict) for item in value):
        return False
    return not is_transcript(value)


def _lists_in(cells: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Yield the path and the items of each list of objects. It looks inside objects, but not inside lists."""
    for name, value in cells.items():
        if _is_list_of_objects(value):
            yield prefix + plain_name(name), value
        elif isinstance(value, dict) and prefix.count(".") < MAX_LEVELS:
            yield from _lists_in(value, f"{prefix}{plain_name(name)}.")


def _names_in_lists(rows: Sequence[FileRow]) -> dict[str, set[str]]:
    """Return the path of each list of objects, with the names used within its items.

    {"rounds": [{"output": {"answer": "A"}}]} gives {"rounds": {"output", "answer"}}.
    """
    lists: dict[str, set[str]] = {}
    for row in _sample(rows):
        for path, items in _lists_in(row.cells):
            dotted = (plain_name(name) for name, _ in nested_columns(items[0]))
            item_names = lists.setdefault(path, set())
            for dotted_name in dotted:
                item_names.update(dotted_name.split("."))
    return lists


def _sample(rows: Sequence[FileRow]) -> Sequence[FileRow]:
    return rows[:: max(1, len(rows) // SAMPLED_ROWS)]


def _may_expand(path: str, expanded: list[str], named_columns: set[str]) -> bool:
    """Return False if a path is only a second name for a list, unless a named column begins with that path.

    Once `results` is expanded, an item's list may stand in its row twice: as `rounds` and as `results.rounds`.
    """
    is_duplicate = any(path.startswith(f"{done}.") or done.endswith(f".{path}") for done in expanded)
    return _is_named(path, named_columns) or not is_duplicate


def _list_to_expand(
    where: str,
    rows: Sequence[FileRow],
    lists: dict[str, set[str]],
    named_columns: set[str],
    outer_lists: set[str],
    options: ReadOptions,
) -> str | None:
    """Return the path of the list to expand next, or None if no single list stands out.

    The first of these rules that finds a list decides. The last two apply only if the rows give no turns yet.

    - A named column leads through it: `rounds` for `--column answer=rounds.text`.
    - Its items have a named column that the rows lack: `rounds` for `--column answer=text`.
    - It is plainly a list of problems, rounds or agents, and its items have answers or scores.
    - The file is one object, and the list is long or has a name such as `results`.

    If one of the last three finds several, the list of rounds is taken. `lists` comes from `_names_in_lists`, and
    `where` names the file. `outer_lists` are the lists that stood beside a list which has been expanded already. They
    are not part of that list's items, so only the first rule can choose them.
    """
    named_lists = [path for path in lists if _is_named(path, named_columns)]
    if len(named_lists) > 1:
        raise InputError(
            f"{where}: the columns come from two separate lists, {named_lists[0]} and {named_lists[1]}. "
            "Join them with --query SQL"
        )
    if named_lists:
        return named_lists[0]
    row_columns = {name for row in _sample(rows) for name in row.names}
    columns_not_in_rows = {column.split(".")[0] for column in named_columns} - row_columns
    inner_lists = {path: item_names for path, item_names in lists.items() if path not in outer_lists}
    candidates = [path for path, item_names in inner_lists.items() if item_names & columns_not_in_rows]
    if not candidates and not _has_turns(row_columns, options):
        known = [path for path, item_names in inner_lists.items() if _is_known_list(path, item_names)]
        candidates = [path for path in known if inner_lists[path] & CONTENT_NAMES]
        if not candidates and len(rows) == 1:
            long_lists = [path for path, items in _lists_in(rows[0].cells) if len(items) >= MANY_ITEMS]
            candidates = [path for path in inner_lists if path in long_lists or LIST_OF_PROBLEMS.search(path)]
    if len(candidates) > 1:
        candidates = [path for path in candidates if LIST_OF_ROUNDS.search(path) or lists[path] & ROUND_NAMES]
    return candidates[0] if len(candidates) == 1 else None


def _is_known_list(path: str, inner_names: set[str]) -> bool:
    """Return whether a list is plainly one of problems, rounds or agents, and not of votes or other details."""
    has_known_name = any(pattern.search(path) for pattern in (LIST_OF_PROBLEMS, LIST_OF_ROUNDS, LIST_OF_AGENTS))
    return has_known_name or bool(inner_names & (ROUND_NAMES | usual_names("problem_id")))


def _is_named(path: str, named_columns: set[str]) -> bool:
    """Return whether a named column reads every item of a list: `rounds.answer` does, but not `rounds.0.answer`."""
    return any(re.match(rf"{re.escape(path)}\.(?!\d+\.)", column) for column in named_columns)


def _has_turns(names: set[str], options: ReadOptions) -> bool:
    """Return whether the rows give turns as they are, so that any list in them is only a detail."""
    if "messages" in names or any(options.is_named(field) for field in TURN_CONTENT):
        return True
    if names & usual_names("prior", "prior_logprobs", "prior_answer"):
        return True
    return bool(names & CONTENT_NAMES) and (bool(names & ROUND_NAMES) or options.is_named("round"))


def _expand(row: FileRow, path: str, is_named: bool) -> Iterator[FileRow]:
    """Yield a row for each item. Where an item and the row share a name, the row's column becomes `outer.NAME`.

    If the user named a column through the list, the item also takes the list's place.
    """
    items = row.get(path)
    if not isinstance(items, list):
        raise row.error(f"{path} must be a list, as it is in other rows")
    is_rounds = bool(LIST_OF_ROUNDS.search(path))
    for position, item in enumerate(items):
        if not isinstance(item, dict):
            raise row.error(f"each item of {path} must be an object with named fields")
        item_names = {plain_name(name): name for name in item}
        # A round's own id must not replace the problem's id, which ties the rounds together.
        if is_rounds and "id" in row.names:
            item_names.pop("id", None)
        cells = {}
        # The list is replaced by this item, or else by `{}`, which the loop then drops like any empty object.
        for name, value in _with_value(row.cells, path, item if is_named else {}).items():
            if value == {}:
                continue
            cells[f"outer.{name}" if plain_name(name) in item_names else name] = value
        cells.update((name, item[name]) for name in item_names.values())
        cells[_position_column(path, {plain_name(name) for name in cells})] = position
        yield build_row(f"{row.place}, {path} {position + 1}", cells.items())


def _position_column(path: str, names: set[str]) -> str:
    """Return the column for an item's position: `round` or `agent` if the list holds those and the row has none."""
    if LIST_OF_ROUNDS.search(path) and not names & ROUND_NAMES:
        return "round"
    if LIST_OF_AGENTS.search(path) and not names & usual_names("agent"):
        return "agent"
    return f"{path}.position"


def _with_value(cells: dict[str, Any], path: str, value: Any) -> dict[str, Any]:
    """Return a copy of the cells with another value under a dotted name."""
    first, _, rest = path.partition(".")
    for name, inner in cells.items():
        if plain_name(name) == path:
            return cells | {name: value}
        if plain_name(name) == first and isinstance(inner, dict):
            return cells | {name: _with_value(inner, rest, value)}
    return cells
