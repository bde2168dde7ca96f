"""Control characters in a user's or a model's text cannot act on the terminal."""

import io
import json
from contextlib import redirect_stdout

from alphalaw.cli.main import execute
from harness import analyse, cli, measure

ESCAPE = "\x1b]52;c;aGk=\x07"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_escapes_reach_a_pipe_exactly_and_never_a_terminal(workspace, server, tmp_path, notices):
    path = tmp_path / "items.jsonl"
    path.write_text(json.dumps({"question": f"Item 1: {ESCAPE}?", "options": ["right", "no"], "answer": "right"}))
    measure(workspace, name=f"s{ESCAPE}", models=["openai/a"], api_base=server.url, datasets=[str(path)])
    analyse(workspace, only=[])
    assert notices[0].startswith("Study 's\\x1b]52;c;aGk=\\x07' needs")

    query = "select question from problems"
    assert ESCAPE in cli(workspace, "sql", query, "--format", "csv").out
    formats = ("table", "csv", "json", "markdown")
    commands = [["sql", query, "--format", name, "--workspace", str(workspace.root)] for name in formats]
    for command in [*commands, ["problems", str(path), "--format", "csv"]]:
        with redirect_stdout(Terminal()) as terminal:
            assert execute(command) == 0
        assert "aGk=" in terminal.getvalue()
        assert not {"\x1b", "\x07"} & set(terminal.getvalue())
