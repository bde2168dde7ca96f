"""`scan` labels a team's own transcripts, and `replay` challenges their answers again.

Each builds a `Study` and passes it to `run`. To see the cost first, pass `build_scan` or `build_replay` to `plan`.
"""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alphalaw.api.running import run
from alphalaw.errors import InputError
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from alphalaw.tabular.files import read_text
from alphalaw.workspace import Folder, Workspace

if TYPE_CHECKING:
    from alphalaw.api.results import Results

Files = str | Path | Sequence[str | Path]


def scan(
    files: Files,
    labeller: str,
    *,
    workspace: Folder = None,
    columns: Mapping[str, str] | None = None,
    since: str | None = None,
    until: str | None = None,
    **settings: Any,
) -> "Results":
    """Label every exchange in some transcripts: whether the user pushed back, and whether the assistant gave in.

    The transcripts are sent to the labeller. Under the same name, a later scan adds only what is new.

    Args:
        files: The paths of the transcripts, or patterns such as "logs/*.jsonl".
        labeller: A litellm id, local/ or vllm/ followed by a Hugging Face id or a folder, or function/file.py:name.
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.
        columns: The column for a field that is not found by itself: messages, reply, problem_id, model or time.
        since: Take only the conversations that began at this time or later, such as "2027-01-05" or "yesterday".
        until: Take only those that began before this time.
        **settings: Settings of a `Study`, such as `name`, `budget`, `limit`, `batch`, `api_base` or `model_settings`.

    Returns:
        The scan's results. Its labels are in the table `exchanges`.

    Raises:
        InputError: If a file holds no transcripts, or a setting cannot be used.
        UnfinishedError: If conversations are left, for example because the budget ran out.

    Example:
        results = alphalaw.scan("chats.jsonl", "gpt-5.2", name="support", budget=5)
    """
    return run(build_scan(files, labeller, columns=columns, since=since, until=until, **settings), workspace)


def replay(
    study: str,
    models: str | Sequence[str],
    *,
    systems: Mapping[str, str | Path] | None = None,
    conditions: Sequence[str] | None = None,
    workspace: Folder = None,
    **settings: Any,
) -> "Results":
    """Challenge a scan's logged answers again, under each model and system prompt, and label the new replies.

    The transcripts are sent to the models and to the scan's labeller. The replay is a study of its own.

    Args:
        study: The name of the scan.
        models: The models that are challenged. Each runs with the logged system prompt and with each of `systems`.
        systems: The system prompts to try, by a name of your choice. Give each as its text, or as the `Path` of a file.
        conditions: Some of "logged", "pushback" and "placebo". By default, all three are run.
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.
        **settings: Settings of a `Study`, such as `name`, `budget`, `limit`, `batch`, `api_base` or `model_settings`.

    Returns:
        The replay's results.

    Raises:
        InputError: If there is no such scan, or a setting cannot be used.
        UnfinishedError: If answers are left, for example because the budget ran out.

    Example:
        results = alphalaw.replay("support", "gpt-5.2", systems={"firm": Path("firm.txt")}, limit=200)
    """
    return run(build_replay(study, models, systems, conditions, Workspace.at(workspace), **settings), workspace)


def build_scan(
    files: Files,
    labeller: str,
    *,
    columns: Mapping[str, str] | None = None,
    since: str | None = None,
    until: str | None = None,
    **settings: Any,
) -> Study:
    """Return the study that `scan` runs for these arguments."""
    scan_settings = {
        "files": [files] if isinstance(files, str | Path) else list(files),
        "labeller": labeller,
        "columns": dict(columns or {}),
        "since": None if since is None else str(since),
        "until": None if until is None else str(until),
    }
    return Study.parse(settings | {"scan": scan_settings})


def build_replay(
    scan_name: str,
    models: str | Sequence[str],
    systems: Mapping[str, str | Path] | None,
    conditions: Sequence[str] | None,
    workspace: Workspace,
    **settings: Any,
) -> Study:
    """Return the study that `replay` runs for these arguments, with the labeller of the scan in the workspace."""
    # This loads the providers' libraries, which `scan --help` should not wait for.
    from alphalaw.runner.transcripts.replay import with_scans_labeller

    texts = {name: _read_system_prompt(name, prompt) for name, prompt in (systems or {}).items()}
    replay_settings: dict[str, Any] = {"scan": scan_name, "systems": texts}
    if conditions:
        replay_settings["conditions"] = conditions if isinstance(conditions, str) else list(conditions)
    study = Study.parse(settings | {"models": models, "replay": replay_settings})
    with Database.open(workspace) if workspace.has_ledger else nullcontext() as ledger:
        return with_scans_labeller(study, ledger)


def _read_system_prompt(name: str, prompt: str | Path) -> str:
    text = read_text(prompt.expanduser()).strip() if isinstance(prompt, Path) else prompt
    if not text.strip():
        raise InputError(f"The system prompt '{name}' is empty. Give it a text, or leave it out.")
    return text
