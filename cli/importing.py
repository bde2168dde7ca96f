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
        files: The log's files. They can be tables, nested JSON, transcripts, or Inspect's .eval or .json files. To
            restore a bundle, give its .zip file alone.
        name: The study's name. By default it is a single file's name without its ending, or else "log". Give an
            existing study's name to add files to it.
        column: Say which column holds a field, as in answer=final. The fields include problem_id, round, answer,
            correct_option, is_correct, agent, prior, verdict and posterior. If each round has its own column, list
            them in order, as in answer=first,second. Every file also has the columns filename, folder and path.
        query: Read the log from this DuckDB query instead of from files. Name its columns after the fields.
        answer_pattern: A regular expression that finds the answer in a reply. The last match counts. If the expression
            has a group, that group is the answer.
        answer_function: Find the answer with a Python function, written as FILE.py:NAME. It takes a reply, and
            returns the answer or None.
        pass_score: The lowest score that counts as right. Give it if the log's scores are not just 0 and 1.
        round_order: The rounds' names from first to last, separated by commas. Give them if rounds are not numbered.
        since: Keep only the conversations that began at this time or later, such as 2027-01-05, yesterday or
            "7 days ago".
        until: Keep only the conversations that began before this time. A day begins at midnight in UTC.
    """
    is_bundle = len(files) == 1 and Path(files[0]).suffix.lower() == ".zip"
    if is_bundle:
        log_flags = (column, query, answer_pattern, answer_function, round_order, since, until)
        if any(log_flags) or pass_score is not None:
            raise InputError(
                "A bundle is restored as it is. Leave out --column and the other flags that say how to read a log."
            )
        _restore_bundle(files[0], name, workspace)
        return

    has_query = query is not None
    if bool(files) == has_query:
        raise InputError("Give the files of a log, or --query with SQL that reads them, but not both.")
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
