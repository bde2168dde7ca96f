"""Joining a study file, which each start of `serve` reads, with what was saved on its deployment in the UI."""

import logging
from typing import Any

from alphalaw.study.settings import Study

log = logging.getLogger("alphalaw")
Settings = dict[str, Any]


def merged(deployment: str, file: Settings, earlier_file: Settings | None, saved: Settings) -> Settings:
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
