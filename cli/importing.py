"""The command `import`, which analyses another program's log or restores a bundle."""

from pathlib import Path

import alphalaw
from alphalaw.api import importing
from alphalaw.cli.flags import WorkspaceFlag, parse_pairs
from alphalaw.cli.terminal import print_line, print_paragraph, print_summary
from alphalaw.errors import InputError
from alphalaw.workspace import Workspace


def import_file(
    *files: str,
    name: str | None = None,
    column: list[str] | None = None,
    query: str | None = None,
    answer_pattern: str | None = None,
    answer_function: str | None = None,
    pass_score: float | None = None,
    round_order: str | None = None,
    since: str | None = None,
    until: str | None = None,
    workspace: WorkspaceFlag = None,
) -> None:
    """Store a log or a bundle as a study, analyse it, and print its summary.

    Args:
        files: Logs: tables, nested JSON, transcripts, Inspect's .eval or .json. Or one .zip from alphalaw bundle.
        name: The study's name; by default the stem of a single file, or log. Name a study to add files to it.
        column: FIELD=NAME, for fields such as problem_id, round, answer, correct_option, is_correct, agent, prior,
            verdict or posterior. NAME,NAME,... are rounds. Every file also has the columns filename, folder and path.
        query: In place of files, a DuckDB query whose columns are the fields.
        answer_pattern: A regular expression that finds the answer in a reply. Its last match counts, and its group if
            it has one.
        answer_function: In place of a pattern, FILE.py:NAME of a function from a reply to its answer or None.
        pass_score: The lowest of the log's scores that counts as right, where they are not only 0 and 1.
        round_order: NAME,NAME,... of the rounds from first to last, where they are not numbered.
        since: Keep only conversations that began at this time or later, such as 2027-01-05, yesterday or "7 days ago".
        until: Keep only those that began before this time. Days begin at midnight in UTC.
    """
    is_bundle = len(files) == 1 and Path(files[0]).suffix.lower() == ".zip"
    if is_bundle:
        log_flags = (column, query, answer_pattern, answer_function, round_order, since, until)
        if any(log_flags) or pass_score is not None:
            raise InputError("--column is for a log, and so are the other flags; a bundle is restored as it is")
        _restore_bundle(files[0], name, workspace)
        return

    has_query = query is not None
    if bool(files) == has_query:
        raise InputError("give the files of a log, or --query SQL, which names its files itself")
    folder = Workspace.at(workspace)
    stored = importing.store_log(
        files or None,
        folder,
        name,
        parse_pairs("--column", "FIELD=NAME", column),
        query,
        answer_pattern=answer_pattern,
        answer_function=answer_function,
        pass_score=pass_score,
        round_order=round_order,
        since=since,
        until=until,
    )
    print_line(f"Imported {stored.n_records:,} {stored.unit} into study '{stored.study}'.")
    for note in stored.notes:
        print_paragraph(note)
    print_line("\n".join(["", *stored.example]))
    importing.publish_imports(folder)
    print_summary(workspace, stored.study)


def _restore_bundle(file: str, name: str | None, workspace: str | None) -> None:
    restored = alphalaw.restore(file, workspace, name=name)
    additions = f"{restored.n_new_trials} trials and {restored.n_new_replies} replies"
    print_line(f"Restored study '{restored.study}': {additions} are new here.")
    print_summary(workspace, restored.study)
    if restored.study_file:
        print_line(f"Study:  {restored.study_file} (read it, then edit and run it to extend the study)")
