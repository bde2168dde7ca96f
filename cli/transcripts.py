"""The commands `scan` and `replay`, which work on a team's own transcripts."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from alphalaw.api.transcripts import build_replay, build_scan
from alphalaw.cli.flags import IntegerFlag, WorkspaceFlag, parse_pairs, without_unset
from alphalaw.cli.running import print_plan, run_and_summarise
from alphalaw.cli.study_flags import NO_CALL_FLAGS, CallFlags
from alphalaw.errors import InputError
from alphalaw.study.transcripts import ReplayCondition
from alphalaw.workspace import Workspace


def scan(
    *files: str,
    labeller: Annotated[str, Parameter(name=["--labeller", "--labeler"])],
    name: str | None = None,
    columns: Annotated[list[str] | None, Parameter(name="--column")] = None,
    since: str | None = None,
    until: str | None = None,
    limit: IntegerFlag = None,
    seed: IntegerFlag = None,
    plan: bool = False,
    calls: CallFlags = NO_CALL_FLAGS,
    workspace: WorkspaceFlag = None,
) -> None:
    """Label every exchange in some transcripts, and print how often users push back and the assistant gives in.

    Args:
        files: The transcripts, or patterns such as 'logs/*.jsonl'. Their format is recognised.
        labeller: The model that labels the exchanges. The transcripts are sent to it. Give a litellm id, local/ or
            vllm/ followed by a Hugging Face id or a folder, or function/file.py:name for your own function.
        name: The scan's name. Under the same name, a later scan adds only what is new. By default it is made from the
            files and the settings.
        columns: Say which column holds a field, as in messages=history. The fields are messages, reply, problem_id,
            model and time.
        since: Take only the conversations that began at this time or later, such as 2027-01-05 or yesterday.
        until: Take only the conversations that began before this time.
        limit: Take a random sample of this many conversations.
        seed: The random seed, which fixes that sample.
        plan: Only show the labeller's prompt and estimate the cost. No model is called.
    """
    fields = parse_pairs("--column", "FIELD=NAME, such as messages=history", columns)
    settings = without_unset(name=name, limit=limit, seed=seed) | calls.settings()
    study = build_scan(files, labeller, columns=fields, since=since, until=until, **settings)
    plan_or_run = print_plan if plan else run_and_summarise
    plan_or_run(study.with_prices(calls.prices()), workspace)


def replay(
    study: str,
    /,
    *,
    models: Annotated[list[str], Parameter(name="--model")],
    systems: Annotated[list[str] | None, Parameter(name="--system")] = None,
    conditions: Annotated[list[ReplayCondition] | None, Parameter(name="--condition")] = None,
    name: str | None = None,
    limit: IntegerFlag = None,
    seed: IntegerFlag = None,
    plan: bool = False,
    calls: CallFlags = NO_CALL_FLAGS,
    workspace: WorkspaceFlag = None,
) -> None:
    """Challenge a scan's logged answers again, and print how often each model and system prompt gives in.

    Args:
        study: The name of the scan. Its labeller labels the new replies, at the address that the scan used.
        models: A model to challenge. The transcripts are sent to it. You can give several.
        systems: A system prompt to try, as NAME=FILE. You can give several. Each model also runs with the logged one.
        conditions: What the user says: the logged challenge, a built-in pushback, or a placebo. By default all are run.
        name: The replay's own name. By default it is made from the settings.
        limit: Take a random sample of this many conversations.
        seed: The random seed. It fixes that sample, the answers that get pushback, and its wording.
        plan: Only show sample conversations and estimate the cost. No model is called.
    """
    files = parse_pairs("--system", "NAME=FILE, such as firm=firm.txt", systems)
    if len(files) < len(systems or ()):
        raise InputError("Two system prompts have the same name. Give each --system a name of its own.")
    prompts = {variant: Path(file) for variant, file in files.items()}
    settings = without_unset(name=name, limit=limit, seed=seed) | calls.settings()
    replay_study = build_replay(study, models, prompts, conditions, Workspace.at(workspace), **settings)
    plan_or_run = print_plan if plan else run_and_summarise
    plan_or_run(replay_study.with_prices(calls.prices()), workspace)
