"""A study's locked settings: those that cannot change once it has begun, because its results would not be comparable.

`locking.py` decides which settings a run locks. This module holds them, converts them to and from the JSON that the
ledger stores, and compares those of a new run with those of the earlier runs.

Most entries have the name of a setting, such as `seed`. These names record something else:

    definition  All the settings in which a condition differs from the defaults.
    templates   That the user's own templates are sent exactly as they were written.
    files       The hashes of the files that a user's function has opened.
    origin      That the study was imported from a log.
    closed      Why the study cannot be continued.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from alphalaw.errors import InputError

FileHashes = dict[str, str]
"""For each file that a user's function has opened: the hash of its content, or one of the two markers below."""
FILE_IS_OUTPUT = "output"
"""The function writes this file, so its content may change."""
FILE_IS_MISSING = "missing"
"""The function looked for this file, and it was not there."""

FINGERPRINT_PARTS = {
    "function": "function",
    "helpers": "file, or a helper, of the function",
    "code": "file, or a helper, of the function",
    "arguments": "value of an argument, a variable or a helper of the function",
}
"""The hashes in the fingerprint of a user's function, each with the words that a message uses for it.

The words complete the sentence "The ... of condition 'mine' has changed".
"""

CLOSING_REASONS = {
    "ollama_route": (
        "it called {model} through litellm's ollama/ route, which flattens a conversation into one prompt and hides "
        "truncated replies"
    ),
    "shared_replies": (
        "{model} and another agent with the same code were given one set of replies, so the results for both are wrong"
    ),
}
"""Why a migration may have closed a study. A closed study can be analysed, but it cannot be continued."""


@dataclass(frozen=True)
class Owner:
    """The part of a study that a locked setting belongs to. `Owner()` is the study as a whole."""

    model: str | None = None
    """A model, by its name in the study. Together with `condition`, the model's team in that condition."""
    condition: str | None = None
    """A condition, by its name."""
    source: str | None = None
    """One of the named sources of `condition`."""
    wording: str | None = None
    """One of the study's sets of templates: `prompts`, `paraphrase_1` or `paraphrase_2`."""
    variant: str | None = None
    """One of a replay's system prompts, by its name."""
    is_grader: bool = False
    """Whether the owner is the study's grader."""

    def describe(self) -> str:
        """Return the words that name this owner in a message, such as "source Alder of condition 'mine'"."""
        if self.is_grader:
            return "the grader"
        if self.variant is not None:
            return f"variant '{self.variant}'"
        if self.condition is None:
            return self.model or self.wording or "the study"
        condition = f"condition '{self.condition}'"
        if self.model is not None:
            return f"{self.model} in {condition}"
        if self.source is not None:
            return f"source {self.source} of {condition}"
        return condition


WHOLE_STUDY = Owner()
GRADER = Owner(is_grader=True)


@dataclass(frozen=True)
class SettingKey:
    """Identifies one locked setting."""

    name: str
    """The setting's name, such as `seed`, `max_tokens` or `feedback`."""
    owner: Owner = WHOLE_STUDY
    """The part of the study that it belongs to."""

    def describe(self) -> str:
        """Return a label for people to read, such as "max_tokens of gpt-5.2". Nothing parses these labels."""
        if self.owner == WHOLE_STUDY:
            return self.name
        if self.name == "definition":
            return self.owner.describe()
        if self.owner.wording is not None and self.name != "templates":
            return f"{self.owner.wording}.{self.name}"
        return f"{self.name} of {self.owner.describe()}"


class SettingChangedError(InputError):
    """A run disagrees with a setting that its study has locked."""

    def __init__(self, change: str, remedy: str = "") -> None:
        super().__init__(f"{change}. {remedy}" if remedy else change)
        self.change = change
        """The sentence that says what changed, without the advice on what to do."""


@dataclass
class LockedSettings:
    """The locked settings of one study."""

    values: dict[SettingKey, Any] = field(default_factory=dict)
    """Each setting's value, which is anything that JSON can hold."""

    @classmethod
    def for_imported_log(cls) -> Self:
        """Return the settings of a study that was imported from a log. All they say is that it was imported."""
        return cls({SettingKey("origin"): "import"})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read the text that `to_json` wrote."""
        values = {}
        for entry in json.loads(text):
            key = SettingKey(entry["name"], Owner(**entry["owner"]))
            values[key] = entry["value"]
        return cls(values)

    def to_json(self) -> str:
        """Return the text that the ledger stores.

        It is a list of entries such as `{"name": "max_tokens", "owner": {"model": "gpt-5.2"}, "value": 8192}`.
        """
        entries = []
        for key, value in self.values.items():
            owner = {name: part for name, part in asdict(key.owner).items() if part}
            entries.append({"name": key.name, "owner": owner, "value": value})
        return json.dumps(entries)

    def by_label(self) -> dict[str, Any]:
        """Return the values under labels for people to read, as the report lists them."""
        return {key.describe(): value for key, value in self.values.items()}

    def add(self, owner: Owner, settings: Mapping[str, Any]) -> None:
        """Set the values of these settings of one owner."""
        for name, value in settings.items():
            self.values[SettingKey(name, owner)] = value

    def of(self, owner: Owner) -> dict[str, Any]:
        """Return one owner's settings by name. The result is empty if the study does not know this owner."""
        return {key.name: value for key, value in self.values.items() if key.owner == owner}

    def study_setting(self, name: str, default: Any = None) -> Any:
        """Return a setting of the study as a whole, such as `seed`."""
        return self.values.get(SettingKey(name), default)

    def definition_of(self, condition: str) -> dict[str, Any] | None:
        """Return the settings that define a condition, or None if it is locked by its name alone or not at all."""
        return self.values.get(SettingKey("definition", Owner(condition=condition)))

    def teams_in(self, condition: str) -> list[list[str]]:
        """Return, for each model that debates with all the others in a condition, the names of its team's agents."""
        teams = []
        for key, value in self.values.items():
            if key.name == "team" and key.owner.condition == condition:
                teams.append(value)
        return teams

    @property
    def model_ids(self) -> dict[str, str]:
        """The id of each model that the study calls, judges included, by the model's name in the study."""
        return {str(key.owner.model): value for key, value in self.values.items() if key.name == "id"}

    @property
    def is_imported(self) -> bool:
        """Whether the study was imported from a log, and not measured by alphalaw."""
        return SettingKey("origin") in self.values

    @property
    def kind(self) -> str:
        """Whether the study is a "scan", a "replay", or any other "study"."""
        return str(self.study_setting("kind", "study"))

    @property
    def has_grader(self) -> bool:
        """Whether a function of the user's decides which answers are correct."""
        return SettingKey("grader") in self.values

    def without(self, *, models: Collection[str], conditions: Collection[str], grader: bool) -> "LockedSettings":
        """Return a copy without the settings of these models and conditions, and optionally the grader's."""
        remaining = {}
        for key, value in self.values.items():
            owner = key.owner
            if owner.condition is not None:
                is_dropped = owner.condition in conditions
            elif owner.is_grader:
                is_dropped = grader
            elif key.name == "labeller":
                is_dropped = value in models
            else:
                is_dropped = owner.model in models
            if not is_dropped:
                remaining[key] = value
        return LockedSettings(remaining)

    def check_is_open(self, study: str) -> None:
        """Raise InputError if a migration has closed this study, because it was begun in a way known to be wrong."""
        for key, value in self.values.items():
            if key.name == "closed":
                reason = CLOSING_REASONS[value].format(model=key.owner.model)
                raise InputError(
                    f"Study '{study}' cannot be continued, because {reason}. You can still analyse its results. "
                    "To measure more, choose another --name."
                )

    def merge(self, new: "LockedSettings", study: str) -> "LockedSettings":
        """Return these settings together with those of a new run.

        A run may add settings, for example for another model, and it may leave some out. It may not change one.

        Args:
            new: The settings that the new run locks.
            study: The study's name, for messages.

        Raises:
            SettingChangedError: If both have a setting, with different values.
        """
        if self.is_imported != new.is_imported:
            contents = "imported revisions" if self.is_imported else "measurements"
            raise SettingChangedError(f"Study '{study}' already holds {contents}", "Choose another --name.")

        if self.kind != new.kind:
            raise SettingChangedError(f"The name '{study}' is taken by a {self.kind}", "Choose another --name.")

        # A study without a grader stores no value for it, but it can neither gain a grader nor lose one.
        old_grader = self.study_setting("grader")
        new_grader = new.study_setting("grader")
        if old_grader != new_grader:
            raise _explain_change(study, SettingKey("grader"), old_grader, new_grader)

        merged = self.values | new.values
        for key, new_value in new.values.items():
            # A setting that was not locked before agrees with any value.
            old_value = self.values.get(key, new_value)
            if key.name == "files":
                merged[key] = _merge_file_hashes(study, key.owner, old_value, new_value)
            elif old_value != new_value:
                raise _explain_change(study, key, old_value, new_value)
        return LockedSettings(merged)

    def add_files(self, owner: Owner, files: FileHashes, study: str) -> None:
        """Lock the files that a user's function has newly opened.

        Raises:
            SettingChangedError: If a file that the function reads has changed since it was locked.
        """
        key = SettingKey("files", owner)
        self.values[key] = _merge_file_hashes(study, owner, self.values.get(key, {}), files)


def _merge_file_hashes(study: str, owner: Owner, old: FileHashes, new: FileHashes) -> FileHashes:
    """Return the files that a function has opened in either run, or raise if one that it reads has changed."""
    merged = old | new
    for file in sorted(old.keys() & new.keys()):
        if FILE_IS_OUTPUT in (old[file], new[file]):
            merged[file] = FILE_IS_OUTPUT
        elif old[file] != new[file]:
            change = "gone missing" if new[file] == FILE_IS_MISSING else "changed"
            raise SettingChangedError(
                f"The file {file}, which {owner.describe()} reads, has {change} since study '{study}' used it",
                _remedy("Restore it", owner),
            )
    return merged


def _explain_change(study: str, key: SettingKey, old: Any, new: Any) -> SettingChangedError:
    """Build the error that tells the user which setting differs, and what to do."""
    owner = key.owner
    if key.name == "definition":
        changed = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
        change = f"Study '{study}' has measured {owner.describe()} with another {', '.join(changed)}"
    elif owner.variant is not None:
        change = f"Study '{study}' has replayed {owner.describe()} with another system prompt"
        return SettingChangedError(change, "Change it back, or give the new prompt another name.")
    elif key.name in FINGERPRINT_PARTS:
        part = FINGERPRINT_PARTS[key.name] if owner.condition is not None else "code"
        change = f"The {part} of {owner.describe()} has changed since study '{study}' used it"
    else:
        change = f"Study '{study}' was measured with {key.describe()} = {old!r}, not {new!r}"
    return SettingChangedError(change, _remedy("Change it back", owner))


def _remedy(undo: str, owner: Owner) -> str:
    """Return the user's choices: to `undo` the change, or to measure under a new name."""
    if owner.condition is None:
        return f"{undo}, or choose another --name."
    return (
        f"{undo}, give the condition a new name, or choose another --name. "
        "Calls that the old and the new one share are not sent again."
    )
