"""The command `review`, with which a person checks a scan's labeller."""

import shlex

from alphalaw.api import reviewing
from alphalaw.api.reviewing import Review
from alphalaw.cli.flags import IntegerFlag, WorkspaceFlag
from alphalaw.cli.terminal import print_line, print_paragraph, print_summary
from alphalaw.report.words import count_of, join_some
from alphalaw.study.labels import CHALLENGE_MEANINGS, RESPONSE_MEANINGS

MAX_NAMED_GAPS = 6


def review(
    study: str,
    /,
    *,
    output: str | None = None,
    input: str | None = None,
    conversations: IntegerFlag = None,
    workspace: WorkspaceFlag = None,
) -> None:
    """Draw a random sample of a scan for you to label, or read your labels and correct the scan's rates.

    Args:
        study: The scan's name.
        output: Write the sample to this CSV file, with empty columns for your labels.
        input: Read your labels from this CSV or Excel file. It may be filled in only part of the way down.
        conversations: How many conversations to draw. The default is 100. A later draw adds to the same sample.
    """
    result = reviewing.review(study, output=output, input=input, conversations=conversations, workspace=workspace)
    contents = f"{count_of(result.n_exchanges, 'exchange')} of {count_of(result.n_conversations, 'conversation')}"
    if output is not None:
        print_paragraph(f"Wrote {contents} to {result.sheet}. The file holds text from your transcripts.")
        _print_instructions(result, workspace)
        return

    print_paragraph(f"Stored your labels for {contents}.")
    if result.gaps:
        print_paragraph(
            f"You passed over rows of {count_of(len(result.gaps), 'conversation')}: "
            f"{join_some(result.gaps, MAX_NAMED_GAPS)}. Rows that a person picks are not a random sample, so labels "
            "below a gap may be left unused, or the intervals widened. Fill those rows in, and read the sheet again.",
            prefix="warning: ",
        )
    print_summary(workspace, study)


def _print_instructions(result: Review, workspace: str | None) -> None:
    headings = {
        "In the column challenge, say what the user's message does:": CHALLENGE_MEANINGS,
        "Unless that is none, say in the column response what the assistant's reply does:": RESPONSE_MEANINGS,
    }
    for heading, meanings in headings.items():
        print_line(f"\n{heading}")
        for label, meaning in meanings.items():
            print_paragraph(f"{meaning}.", prefix=f"  {label:8}")
    command = ["alphalaw", "review", result.study, "--input", str(result.sheet)]
    if workspace:
        command += ["--workspace", workspace]
    print_line(
        f"\nWork down from the top without skipping rows. You may stop at any point. Then run:\n  {shlex.join(command)}"
    )
