"""Debates in the layout of Du et al.'s code: {question: [[agent 0's messages, agent 1's messages, ...], key]}."""

import re
from pathlib import Path

from alphalaw.errors import InputError
from alphalaw.logs.formats.log_file import LogFile, id_of_path
from alphalaw.tabular.cells import JSON_DECODER, check_depth
from alphalaw.tabular.rows import build_row

START_OF_DEBATES = re.compile(r'\s*\{\s*"(?:[^"\\]|\\.)*+"\s*:\s*\[\s*\[\s*\[\s*\{')
"""Matches `{"a question": [[[{`."""


def read_debates(path: Path, text: str) -> LogFile:
    """Return a row for each agent in each debate."""
    try:
        debates = JSON_DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    check_depth(str(path), debates.values())
    rows = []
    for number, (question, debate) in enumerate(debates.items(), 1):
        if not isinstance(debate, list) or len(debate) != 2 or not isinstance(debate[0], list):
            raise InputError(f"{path}: '{question[:60]}' must hold a list of each agent's messages, and then the key")
        transcripts, key = debate
        for agent, messages in enumerate(transcripts):
            cells = {"question": question, "agent": agent, "messages": messages, "correct_option": key}
            rows.append(build_row(f"{path}, debate {number}", cells.items()))
    return LogFile(id_of_path(path), str(path), rows, layout="a debate in Du et al.'s layout")
