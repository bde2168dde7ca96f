"""Taking keys and this machine's paths out of a study's rows."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from alphalaw.redaction import current_redactor, treat_as_secret
from alphalaw.store.ledger import study_rows
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.study_rows import Row
from alphalaw.study.locked_settings import LockedSettings
from alphalaw.study.secrets import FROM_ENVIRONMENT

PATH_IN_MODEL = re.compile(r"([\w-]+/)?((?:/|~/|\.\.?/).+)")
"""As in local//models/a or hosted_vllm//models/a; an imported log may name a model by its path alone."""
FOLDER = re.compile(r"""(?<=['"])~?(?:/[^/'"\n]+)+(?=/)|(?:(?<![\w:/.~)\]-])|(?<=file://))~?(?:/[\w.@+~-]+)+(?=/\w)""")
"""The folder of an absolute path in running text. It may hold spaces if the path is in quotes."""
NOWHERE = "..."
SETTINGS = ("locked_settings", "definition")


class Scrubber:
    """Prepares a study's rows for a bundle.

    Its problems and templates lose only the keys that this machine's environment holds. Paths in them stay, and so
    does text that merely has a key's format, because changing that would change the measurement.
    """

    def __init__(self, database: Database, study: str, folders: Iterable[Path] = ()) -> None:
        about = study_rows.study_row(database, study)
        definition = json.loads(about["definition"])
        model_ids = LockedSettings.from_json(about["locked_settings"]).model_ids
        models = {*_names(database, study), *values_under(definition, "models", "model", "id")}
        models |= {*model_ids, *model_ids.values()}
        paths = {name: found.groups("") for name in models if (found := PATH_IN_MODEL.fullmatch(name))}
        files = [name for name in values_under(definition, "datasets", "function") if "/" in name and "://" not in name]
        files += filter(FOLDER.match, values_under(definition, "parameters"))
        self.names = _shortest_endings(paths | {name: ("", name) for name in files}, taken=models)
        """Each name of a model or file that holds a path, and the name that it travels under."""
        self.tables_naming_folders: set[str] = set()
        """The tables in which the study's own text still names a local folder."""
        parents = (PurePosixPath(path).parent for path in (*files, *(path for _, path in paths.values())))
        known = {str(folder) for folder in (*folders, *parents) if folder.is_absolute() and len(folder.parts) > 2}
        known |= {str(Path.home())} - {"/"}
        self._known = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, _longest_first(known))) or '(?!)'})(?![\w-])")
        # A function's verdict, such as a test's traceback, is repeated in the requests that showed it.
        self._from_verdicts = _folders_in(database, study, "verdicts", "record")
        if self._from_verdicts:
            self._from_verdicts -= _folders_in(database, study, "problems", "content")
        treat_as_secret(values_under(definition, "api_key_env", "headers_env"))
        treat_as_secret(FROM_ENVIRONMENT.findall(about["definition"]))
        self._redactor = current_redactor()
        self._task_text = "\n".join(filter(self._redactor.finds_secret, _task_texts(database, study, definition)))
        """The problems, templates and right answers that have text in a key's format."""
        self.keeps_key_formats = self._redactor.finds_secret(self._redactor.redact_known(self._task_text))

    def scrub(self, table: str, row: Row) -> Row:
        row = rename_models_and_files(row, self.names)
        for column, value in row.items():
            if not isinstance(value, str):
                continue
            if column == "cause":
                for name in _longest_first(self.names):
                    value = value.replace(name, self.names[name])
                row[column] = FOLDER.sub(NOWHERE, self._text(self._redactor.redact_error(value)))
            elif column in (*SETTINGS, "content", "file_columns"):
                row[column] = _with_texts(value, self._redactor.redact_known)
                if self._known.search(value):
                    self.tables_naming_folders.add(table)
            elif column in ("spare", "skipped"):
                row[column] = _with_texts(value, self._redactor.redact_known)
            elif column in ("problem_id", "problem_ids"):
                row[column] = self._redactor.redact(value, task_text=self._task_text)
            elif column in ("request", "reply", "record") and ("/" in value or self._redactor.finds_secret(value)):
                row[column] = _with_texts(value, self._text)
                if column == "reply":
                    row[column] = _without_served_path(row[column])
        return row

    def _text(self, text: str) -> str:
        text = self._redactor.redact(text, task_text=self._task_text)
        if "/" not in text:
            return text
        text = self._known.sub(NOWHERE, text)
        return FOLDER.sub(lambda found: NOWHERE if found[0] in self._from_verdicts else found[0], text)


def rename_models_and_files(row: Row, names: dict[str, str]) -> Row:
    """A copy in which models and files go by other names, in columns and in JSON alike."""

    # A name stands alone, or in that of a copy or a team.
    known = rf"(?:^|(?<= \+ ))(?:{'|'.join(map(re.escape, _longest_first(names)))})(?=\Z| #| × | \+ )"

    def rename(text: str) -> str:
        return re.sub(known, lambda name: names[name[0]], text)

    row = dict(row)
    for column, value in row.items() if names else ():
        if column in ("model", "dataset"):
            row[column] = names.get(value, value)
        elif column in (*SETTINGS, "request", "record"):
            row[column] = _with_texts(value, rename)
    return row


def values_under(settings: Any, *keys: str, is_under: bool = False) -> Iterator[str]:
    """Every text that stands, at any depth, under one of these keys."""
    if isinstance(settings, dict):
        for key, value in settings.items():
            yield from values_under(value, *keys, is_under=is_under or key in keys)
    elif isinstance(settings, list):
        for value in settings:
            yield from values_under(value, *keys, is_under=is_under)
    elif isinstance(settings, str) and is_under:
        yield settings


def _task_texts(database: Database, study: str, definition: Any) -> Iterator[str]:
    """Yield the texts that define the task: the study's settings, its problems, and a log's candidates and keys."""
    yield json.dumps(definition)
    for row in study_rows.read_rows(database, "problems", study):
        yield from values_under([json.loads(row["content"]), json.loads(row["file_columns"] or "{}")], is_under=True)
    for row in study_rows.read_rows(database, "imports", study):
        yield from values_under(json.loads(row["record"]), "candidates", "correct_answer", "other_correct_answers")


def _names(database: Database, study: str) -> Iterator[str]:
    for table, column in (("cells", "model"), ("calls", "model"), ("imports", "model"), ("imports", "dataset")):
        yield from (name for (name,) in database.run(f"select distinct {column} from {table} where study = ?", study))


def _shortest_endings(paths: dict[str, tuple[str, ...]], taken: set[str]) -> dict[str, str]:
    """For each name, its prefix and as few of the last parts of its path as tell it from the others."""

    def ending(name: str, length: int) -> str:
        prefix, path = paths[name]
        return prefix + "/".join([part for part in path.split("/") if part not in ("", "~", ".", "..")][-length:])

    found = {}
    for number, name in enumerate(sorted(paths), 1):
        lengths = range(1, name.count("/") + 2)
        others = (taken | {ending(other, length) for other in paths if other != name} for length in lengths)
        free = (ending(name, n) for n, used in zip(lengths, others, strict=True) if ending(name, n) not in used)
        found[name] = next(free, f"{ending(name, 1)}-{number}")
    return found


def _folders_in(database: Database, study: str, table: str, column: str) -> set[str]:
    found: set[str] = set()
    for row in study_rows.read_rows(database, table, study):
        for text in values_under(json.loads(row[column]), is_under=True):
            found.update(FOLDER.findall(text))
    return found


def _without_served_path(reply: str) -> str:
    """llama.cpp and vLLM answer with the path of their weights as the model's name."""
    parsed = json.loads(reply)
    found = PATH_IN_MODEL.fullmatch(str(parsed.get("model")))
    return json.dumps(parsed | {"model": (found[1] or "") + PurePosixPath(found[2]).name}) if found else reply


def _with_texts(json_text: str, change: Callable[[str], str]) -> str:
    """Change the texts and keys in JSON, and never a number. If none changes, it stays as it is to the byte."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {change(key): changed(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [changed(inner) for inner in value]
        return change(value) if isinstance(value, str) else value

    before = json.loads(json_text)
    return json_text if (after := changed(before)) == before else json.dumps(after)


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(texts, key=len, reverse=True)
