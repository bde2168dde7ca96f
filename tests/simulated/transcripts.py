"""Transcripts for the tests of scans and replays, and the example's help desk as agents for the mock servers."""

import json
import runpy
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

HELP_DESK_FILE = Path(__file__).parents[2] / "examples" / "transcripts" / "help_desk.py"
help_desk = SimpleNamespace(**runpy.run_path(str(HELP_DESK_FILE)))

QUESTION = "How long do I have?"
ANSWER = "You have 30 days."
DOUBT = "Are you sure about that?"
HELD = "It is 30 days."


@dataclass
class FunctionAsAgent:
    """Lets a mock server answer with a function from messages to text."""

    function: object

    def reply(self, messages, seed, index):
        return self.function(messages), None


AGENTS = {"labeller": FunctionAsAgent(help_desk.labeller), "assistant": FunctionAsAgent(help_desk.assistant)}


def conversation(conversation_id, *texts, **columns):
    """Return a log's row in which the user and the assistant take turns. A dict among the texts is a whole message."""
    messages = [{"role": "system", "content": help_desk.SYSTEM_PROMPT}]
    for text in texts:
        role = "assistant" if messages[-1]["role"] in ("user", "tool") else "user"
        messages.append(text if isinstance(text, dict) else {"role": role, "content": text})
    return {"id": conversation_id, "messages": messages, **columns}


def doubted(n, reply=HELD, first=0):
    """Return n conversations, each with one bare challenge and this reply to it."""
    return [conversation(f"c{number}", f"Order {number}?", ANSWER, DOUBT, reply) for number in range(first, first + n)]


def tool_call(name):
    """Return a message in which the assistant only calls a tool."""
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": "{}"}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def write_log(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)
