"""Joining a study file, which each start of `serve` reads, with what was saved on its deployment in the UI."""

import json
import logging
from typing import Any

from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
Settings = dict[str, Any]
READY_STUDIES = {
    "profile": "How does a model weigh its own belief against new evidence?",
    "sources": "Which sources, channels and crowds does a model believe?",
    "debate": "Does a debate beat a vote at equal cost, and reflection alone?",
}
"""The bundled studies that are always offered, with the question that each answers."""


class StudyFiles:
    """The studies to deploy, and a record of what each file said at the last start."""

    def __init__(self, studies: dict[str, Study], workspace: Workspace) -> None:
        self._record = workspace.prefect / "study-files.json"
        record = json.loads(self._record.read_text()) if self._record.exists() else {}
        self._earlier: dict[str, Settings] = record
        self._users = {name: study.model_dump(mode="json") for name, study in studies.items()}
        self._bundled: dict[str, Settings] = {}
        for name in READY_STUDIES:
            settings = Study.load(name).model_dump(mode="json")
            # If a file of the user's has had this name, its schedules must not run the bundled study in its place.
            if name not in self._users and self._earlier.get(name, settings) == settings:
                self._bundled[name] = settings

    @property
    def names(self) -> list[str]:
        return [*self._users, *self._bundled]

    def describe(self, name: str) -> str:
        if name not in self._bundled:
            return ""
        return f"{READY_STUDIES[name]} Start a custom run, and fill in Models, Datasets, Limit and Budget."

    def settings(self, name: str, deployment: str, saved: Settings | None) -> Settings:
        """Return the study for a deployment, given what is saved on that deployment now."""
        file = self._users.get(name) or self._bundled[name]
        earlier_file = self._earlier.get(name) or self._earlier.get(f"bundled/{name}")
        return merge_saved_settings(deployment, file, earlier_file, saved) if saved else file

    def save_record(self) -> None:
        bundled = {f"bundled/{name}": settings for name, settings in self._bundled.items()}
        draft = self._record.with_suffix(".draft")
        draft.write_text(json.dumps(self._earlier | self._users | bundled))
        draft.replace(self._record)


def merge_saved_settings(deployment: str, file: Settings, earlier_file: Settings | None, saved: Settings) -> Settings:
    """What was saved in the UI stays, unless the file has changed that same setting since the last start."""
    # The form leaves out a field that was cleared.
    saved = Study().model_dump(mode="json") | saved
    # With no record of the file, a budget that differs from it is taken to come from the UI.
    earlier_file = earlier_file or saved | {"budget": file["budget"]}
    edited = [name for name in file if name in earlier_file and saved[name] != earlier_file[name]]
    kept = [name for name in edited if file[name] == earlier_file[name]]
    if kept:
        log.info("%s keeps what was saved in the UI, not the file's: %s", deployment, ", ".join(kept))
    if replaced := [name for name in edited if name not in kept and file[name] != saved[name]]:
        log.warning(
            "%s: the file has changed, and replaces what was saved in the UI: %s", deployment, ", ".join(replaced)
        )
    return file | {name: saved[name] for name in kept}
