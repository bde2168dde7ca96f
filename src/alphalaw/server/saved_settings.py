"""Merging a study file with the settings that were saved on its deployment in Prefect's UI.

Each start of `serve` reads the study files again. To tell a change in a file from a change in the UI, the workspace
keeps a record of what each file said at the previous start. `deployments` is the only caller.
"""

import json
import logging
from typing import Any

from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")

Settings = dict[str, Any]
"""A `Study` as JSON, which is how Prefect stores it."""

READY_STUDIES = {
    "profile": "How does a model weigh its own belief against new evidence?",
    "sources": "Which sources, channels and crowds does a model believe?",
    "debate": "Does a debate beat a vote at equal cost, and reflection alone?",
}
"""The bundled studies, which ship with alphalaw and are always offered, with the question that each answers."""
BUNDLED_PREFIX = "bundled/"
"""Starts a bundled study's name in `study-files.json`, to keep it apart from a user's file of the same name."""


class StudyFiles:
    """The studies to deploy, which are the user's files and the bundled ones, and the record of the previous start."""

    def __init__(self, studies: dict[str, Study], workspace: Workspace) -> None:
        self._record_file = workspace.prefect / "study-files.json"
        self._previous_files: dict[str, Settings] = {}
        if self._record_file.exists():
            self._previous_files = json.loads(self._record_file.read_text())

        self._users_files = {name: study.model_dump(mode="json") for name, study in studies.items()}
        self._bundled: dict[str, Settings] = {}
        for name in READY_STUDIES:
            settings = Study.load(name).model_dump(mode="json")
            # If a file of the user's has had this name, its schedules must not run the bundled study in its place.
            was_users_file = name in self._previous_files and self._previous_files[name] != settings
            if name not in self._users_files and not was_users_file:
                self._bundled[name] = settings

    @property
    def names(self) -> list[str]:
        """The names of all the studies to deploy."""
        return [*self._users_files, *self._bundled]

    def describe(self, name: str) -> str:
        """Return the text that introduces a bundled study in the UI. A user's file has none."""
        if name not in self._bundled:
            return ""
        return f"{READY_STUDIES[name]} Start a custom run, and fill in Models, Datasets, Limit and Budget."

    def settings(self, name: str, deployment: str, saved: Settings | None) -> Settings:
        """Return the settings of a study for one deployment, given those that are `saved` on it now."""
        file = self._users_files.get(name) or self._bundled[name]
        if not saved:
            return file
        previous_file = self._previous_files.get(name) or self._previous_files.get(BUNDLED_PREFIX + name)
        return merge_saved_settings(deployment, file, previous_file, saved)

    def save_record(self) -> None:
        """Record what each file says now, for the next start."""
        bundled = {BUNDLED_PREFIX + name: settings for name, settings in self._bundled.items()}
        draft = self._record_file.with_suffix(".draft")
        draft.write_text(json.dumps(self._previous_files | self._users_files | bundled))
        draft.replace(self._record_file)


def merge_saved_settings(deployment: str, file: Settings, previous_file: Settings | None, saved: Settings) -> Settings:
    """Return the file's settings, with each edit from the UI unless the file has since changed that same setting.

    Args:
        deployment: The deployment's name, for messages.
        file: What the study file says now.
        previous_file: What it said at the previous start, if that was recorded.
        saved: What is stored on the deployment.
    """
    # The form leaves out a field that was cleared, which then has its default.
    saved = Study().model_dump(mode="json") | saved
    if not previous_file:
        # With no record, only a budget that differs from the file's is taken to come from the UI.
        previous_file = saved | {"budget": file["budget"]}

    kept_edits = []
    replaced_edits = []
    for name in file:
        is_edited_in_ui = name in previous_file and saved[name] != previous_file[name]
        if not is_edited_in_ui:
            continue
        if file[name] == previous_file[name]:
            kept_edits.append(name)
        elif file[name] != saved[name]:
            replaced_edits.append(name)

    if kept_edits:
        log.info(
            "The deployment %s keeps what was saved in the UI for these settings, and ignores the study file's: %s.",
            deployment,
            ", ".join(kept_edits),
        )
    if replaced_edits:
        log.warning(
            "The study file of %s has changed, and replaces what was saved in the UI for these settings: %s.",
            deployment,
            ", ".join(replaced_edits),
        )
    return file | {name: saved[name] for name in kept_edits}
