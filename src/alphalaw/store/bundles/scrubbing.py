"""Taking API keys and this machine's paths out of a study's rows, as `bundle_file.py` writes them to a bundle.

A model or file that is named by a path gets a short *portable name*: `local//srv/alice/run1` becomes `local/run1`.
In free text, such as an error message, a local folder becomes `...`.
"""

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

PATH_IN_MODEL = re.compile(
    r"""
    (?P<provider> [\w-]+ / )?                # local/ or hosted_vllm/. An imported log may give a path alone.
    (?P<path> (?: / | ~/ | \.\.?/ ) .+ )     # /models/a, ~/a, ./a or ../a
    """,
    re.VERBOSE,
)
FOLDER = re.compile(
    r"""
    # In quotes, it may hold spaces: the /srv/my data in '/srv/my data/p1.txt'
    (?<=['"]) ~? (?: / [^/'"\n]+ )+ (?=/)
    |
    # Otherwise it must not continue a word or a web address: the /usr/alice in /usr/alice/x.py
    (?: (?<![\w:/.~)\]-]) | (?<=file://) ) ~? (?: / [\w.@+~-]+ )+ (?=/\w)
    """,
    re.VERBOSE,
)
"""The folder part of an absolute path in running text."""
HIDDEN_FOLDER = "..."
SETTINGS_COLUMNS = ("locked_settings", "definition")


class Scrubber:
    """Prepares one study's rows for a bundle.

    The study's problems and templates lose only the API keys that this machine's environment holds. Paths in them stay,
    and so does text that merely looks like an API key, because changing either would change the measurement.

    Args:
        database: The ledger.
        study: The study's name.
        folders: More folders to hide, such as the workspace. The home folder and those of the study's files always are.

    Attributes:
        portable_names: The portable name of each model and file that is named by a path.
        tables_naming_folders: The tables whose problems or templates still name a local folder, among the rows that
            have been scrubbed so far.
        keeps_key_formats: Whether the problems or templates keep text that looks like an API key.
    """

    def __init__(self, database: Database, study: str, folders: Iterable[Path] = ()) -> None:
        study_row = study_rows.study_row(database, study)
        definition = json.loads(study_row["definition"])
        model_ids = LockedSettings.from_json(study_row["locked_settings"]).model_ids

        model_names = {*model_ids, *model_ids.values(), *_stored_names(database, study)}
        model_names.update(values_under(definition, "models", "model", "labeller", "id"))
        provider_and_path_by_name = {}
        for name in model_names:
            if match := PATH_IN_MODEL.fullmatch(name):
                provider_and_path_by_name[name] = (match["provider"] or "", match["path"])
        model_paths = [path for _, path in provider_and_path_by_name.values()]
        file_paths = _file_paths(definition)
        provider_and_path_by_name.update({path: ("", path) for path in file_paths})
        self.portable_names = _shortest_endings(provider_and_path_by_name, taken=model_names)

        self.tables_naming_folders: set[str] = set()
        self._local_folders = _local_folder_pattern(folders, [*file_paths, *model_paths])
        # A function's verdict, such as a test's traceback, is repeated in the requests that showed it to the model.
        self._folders_from_verdicts = _folders_in(database, study, "verdicts", "record")
        if self._folders_from_verdicts:
            self._folders_from_verdicts -= _folders_in(database, study, "problems", "content")

        treat_as_secret(values_under(definition, "api_key_env", "headers_env"))
        treat_as_secret(FROM_ENVIRONMENT.findall(study_row["definition"]))
        self._redactor = current_redactor()
        # The redactor spares whatever looks like an API key if it also appears in this text.
        self._task_text = "\n".join(filter(self._redactor.finds_secret, _task_texts(database, study, definition)))
        self.keeps_key_formats = self._redactor.finds_secret(self._redactor.redact_known(self._task_text))

    def scrub(self, table: str, row: Row) -> Row:
        """Return a copy of a row of this ledger table that is safe to send to someone else."""
        row = rename_models_and_files(row, self.portable_names)
        for column, value in row.items():
            if isinstance(value, str):
                row[column] = self._scrub_column(table, column, value)
        return row

    def _scrub_column(self, table: str, column: str, value: str) -> str:
        if column == "cause":
            return self._scrub_error(value)
        # `content` is a problem, and `file_columns` holds the other columns of its row in the dataset's file.
        if column in (*SETTINGS_COLUMNS, "content", "file_columns"):
            if self._local_folders.search(value):
                self.tables_naming_folders.add(table)
            return _change_json_texts(value, self._redactor.redact_known)
        # These are a problem's borrowed distractors, and the reasons why a dataset's rows were skipped.
        if column in ("spare", "skipped"):
            return _change_json_texts(value, self._redactor.redact_known)
        if column in ("problem_id", "problem_ids"):
            return self._redactor.redact(value, task_text=self._task_text)
        # Most conversations have neither a path nor a secret, and need not be parsed.
        if column in ("request", "reply", "record") and ("/" in value or self._redactor.finds_secret(value)):
            scrubbed = _change_json_texts(value, self._scrub_text)
            return _shorten_served_model(scrubbed) if column == "reply" else scrubbed
        return value

    def _scrub_error(self, message: str) -> str:
        """Scrub an error message. It is no part of the measurement, so it loses every folder."""
        for name in _longest_first(self.portable_names):
            message = message.replace(name, self.portable_names[name])
        message = self._scrub_text(self._redactor.redact_error(message))
        return FOLDER.sub(HIDDEN_FOLDER, message)

    def _scrub_text(self, text: str) -> str:
        text = self._redactor.redact(text, task_text=self._task_text)
        if "/" not in text:
            return text
        text = self._local_folders.sub(HIDDEN_FOLDER, text)
        return FOLDER.sub(lambda match: HIDDEN_FOLDER if match[0] in self._folders_from_verdicts else match[0], text)


def rename_models_and_files(row: Row, new_names: dict[str, str]) -> Row:
    """Return a copy of a row in which models and files have new names, both in its columns and inside its JSON."""
    row = dict(row)
    if not new_names:
        return row
    # A name is a whole text, or a part of an agent's or a team's name, as in "NAME #2", "NAME × 3" and "NAME + NAME".
    whole_name = re.compile(rf"(?:^|(?<= \+ ))(?:{_any_of(new_names)})(?=\Z| #| × | \+ )")

    def rename(text: str) -> str:
        return whole_name.sub(lambda match: new_names[match[0]], text)

    for column, value in row.items():
        if column in ("model", "dataset"):
            row[column] = new_names.get(value, value)
        elif column in (*SETTINGS_COLUMNS, "request", "record"):
            row[column] = _change_json_texts(value, rename)
    return row


def values_under(parsed_json: Any, *keys: str) -> Iterator[str]:
    """Yield every text that lies, at any depth, under one of these keys."""
    if isinstance(parsed_json, dict):
        for key, value in parsed_json.items():
            yield from _all_texts(value) if key in keys else values_under(value, *keys)
    elif isinstance(parsed_json, list):
        for value in parsed_json:
            yield from values_under(value, *keys)


def _all_texts(parsed_json: Any) -> Iterator[str]:
    """Yield every text in parsed JSON, apart from its keys."""
    if isinstance(parsed_json, str):
        yield parsed_json
    elif isinstance(parsed_json, dict | list):
        values = parsed_json.values() if isinstance(parsed_json, dict) else parsed_json
        for value in values:
            yield from _all_texts(value)


def _stored_names(database: Database, study: str) -> Iterator[str]:
    """Yield the names of the models in a study's rows, and of a log's datasets, which may be paths too."""
    for table, column in (("cells", "model"), ("calls", "model"), ("imports", "model"), ("imports", "dataset")):
        for (name,) in database.run(f"select distinct {column} from {table} where study = ?", study):
            yield name


def _file_paths(definition: Any) -> list[str]:
    """Return the local paths in a study's settings: of datasets, of functions, and among models' parameters."""
    paths = []
    for name in values_under(definition, "datasets", "files", "function"):
        if "/" in name and "://" not in name:
            paths.append(name)
    return paths + [value for value in values_under(definition, "parameters") if FOLDER.match(value)]


def _local_folder_pattern(folders: Iterable[Path], file_paths: list[str]) -> re.Pattern[str]:
    """Return a pattern for these folders, the folders of these files, and the user's home folder."""
    names = {str(Path.home())} - {"/"}
    for folder in (*folders, *(PurePosixPath(path).parent for path in file_paths)):
        # A top-level folder such as /tmp, whose parts are "/" and "tmp", says nothing about this machine.
        if folder.is_absolute() and len(folder.parts) > 2:
            names.add(str(folder))
    never_matches = "(?!)"
    return re.compile(rf"(?<![\w.])(?:{_any_of(names) or never_matches})(?![\w-])")


def _task_texts(database: Database, study: str, definition: Any) -> Iterator[str]:
    """Yield the texts that define the task: the study's settings, its problems, and a log's candidates and keys."""
    yield json.dumps(definition)
    for row in study_rows.read_rows(database, "problems", study):
        yield from _all_texts(json.loads(row["content"]))
        yield from _all_texts(json.loads(row["file_columns"] or "{}"))
    for row in study_rows.read_rows(database, "imports", study):
        yield from values_under(json.loads(row["record"]), "candidates", "correct_answer", "other_correct_answers")


def _shortest_endings(paths: dict[str, tuple[str, str]], taken: set[str]) -> dict[str, str]:
    """Return a portable name for each name: its provider, and as few last parts of its path as make it unique.

    Args:
        paths: Each name's provider prefix, which may be empty, and its path.
        taken: Names that are in use already.
    """

    def ending(name: str, n_parts: int) -> str:
        provider, path = paths[name]
        parts = [part for part in path.split("/") if part not in ("", "~", ".", "..")]
        return provider + "/".join(parts[-n_parts:])

    portable_names = {}
    for number, name in enumerate(sorted(paths), start=1):
        # The numbered name stays only if no ending is unique.
        portable_names[name] = f"{ending(name, 1)}-{number}"
        for n_parts in range(1, name.count("/") + 2):
            rivals = taken | {ending(other, n_parts) for other in paths if other != name}
            if ending(name, n_parts) not in rivals:
                portable_names[name] = ending(name, n_parts)
                break
    return portable_names


def _folders_in(database: Database, study: str, table: str, json_column: str) -> set[str]:
    folders: set[str] = set()
    for row in study_rows.read_rows(database, table, study):
        for text in _all_texts(json.loads(row[json_column])):
            folders.update(FOLDER.findall(text))
    return folders


def _shorten_served_model(reply_json: str) -> str:
    """Take the folder out of a reply's `model`, where llama.cpp and vLLM put the path of their weights."""
    reply = json.loads(reply_json)
    match = PATH_IN_MODEL.fullmatch(str(reply.get("model")))
    if not match:
        return reply_json
    reply["model"] = (match["provider"] or "") + PurePosixPath(match["path"]).name
    return json.dumps(reply)


def _change_json_texts(json_text: str, change: Callable[[str], str]) -> str:
    """Apply a function to every text and key in JSON. If none changes, the JSON is returned byte for byte."""

    def apply(value: Any) -> Any:
        if isinstance(value, dict):
            return {change(key): apply(item) for key, item in value.items()}
        if isinstance(value, list):
            return [apply(item) for item in value]
        return change(value) if isinstance(value, str) else value

    before = json.loads(json_text)
    after = apply(before)
    return json_text if after == before else json.dumps(after)


def _any_of(texts: Iterable[str]) -> str:
    """Return a regular expression for any of these texts, which prefers the longest."""
    return "|".join(re.escape(text) for text in _longest_first(texts))


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(texts, key=len, reverse=True)
