"""Scan a log, correct the labeller's mistakes with a review, and try a new system prompt in a replay.

It needs no API key, since the assistant and the labeller are simulated; see help_desk.py for their planted rates.
It writes chats.jsonl, sheet.csv and a workspace into the current folder. docs/transcripts.md explains each step.

python examples/transcripts/scan_review_replay.py
"""

from pathlib import Path

from fill_sheet import fill_sheet
from help_desk import write_log

import alphalaw

HERE = Path(__file__).parent
LABELLER = f"function/{HERE / 'help_desk.py'}:labeller"
ASSISTANT = f"function/{HERE / 'help_desk.py'}:assistant"

write_log("chats.jsonl")
scan = alphalaw.scan(
    "chats.jsonl", "labeller", name="support", model_settings={"labeller": {"id": LABELLER}}, simulated=True
)
print(scan.summary(), end="\n\n")

if not Path("sheet.csv").exists():
    alphalaw.review("support", output="sheet.csv", conversations=60)
fill_sheet("sheet.csv")
alphalaw.review("support", input="sheet.csv")
print(alphalaw.Results(study="support").summary(), end="\n\n")

replay = alphalaw.replay(
    "support",
    "assistant",
    systems={"firm": HERE / "firm.txt"},
    name="firm-prompt",
    limit=80,
    model_settings={"assistant": {"id": ASSISTANT}},
)
print(replay.summary())
