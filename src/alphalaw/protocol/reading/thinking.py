"""What a reply holds beside its answer: thinking, and special tokens that a server left in."""

import re

TAGS = ("think", "thinking", "thought", "reasoning", "analysis", "scratchpad", "reflection", "seed:think")
FINAL_CHANNEL = re.compile(r"<\|channel\|>final[^<]{0,20}(?:<\|constrain\|>[^<]{0,20})?<\|message\|>|assistantfinal")
"""Where the answer of gpt-oss begins. A server that drops special tokens leaves only 'assistantfinal'."""
CLOSERS = {f"<{tag}>": re.compile(f"</{tag}>") for tag in TAGS} | {
    "<|channel|>": FINAL_CHANNEL,
    "<|channel>": re.compile(r"<channel\|>"),
    "[THINK]": re.compile(r"\[/THINK\]"),
    "◁think▷": re.compile("◁/think▷"),
    "<|START_THINKING|>": re.compile(r"<\|END_THINKING\|>"),
    "<|begin_of_thought|>": re.compile(r"<\|end_of_thought\|>"),
}
"""What ends the thinking, by the mark that opens it."""
SPECIAL_TOKEN = re.compile(r"<[|\uff5c][^<>]{2,40}>|<\w{2,20}\|>|</s>|<(?:end_of_turn|eos|seed:eos|EOS_TOKEN)>")
SIGNS_OF_MARKS = ("<", "THINK]", "◁", "assistantfinal")
"""Every mark above holds one of these. Most replies have none, and need no search."""


def without_thinking(text: str) -> str:
    """The text with spaces in place of its thinking and special tokens, so that everything else keeps its position."""
    if not any(sign in text for sign in SIGNS_OF_MARKS):
        return text
    for opener, closer in CLOSERS.items():
        if opener in text:
            text = re.sub(rf"(?s)(?={re.escape(opener)}).*?(?:{closer.pattern}|\Z)", _spaces, text)
        # Where the prompt opened the thinking, the reply holds only its end.
        end = max((match.end() for match in closer.finditer(text)), default=0)
        text = " " * end + text[end:]
    return SPECIAL_TOKEN.sub(_spaces, text)


def awaited_closer(text: str) -> re.Pattern[str] | None:
    """What would end the thinking that is still open at the end of this text."""
    if text.endswith("<|start|>assistant"):
        # The model must now choose a channel, and only the final one holds its answer.
        return FINAL_CHANNEL
    for opener, closer in CLOSERS.items():
        if opener in text and not closer.search(text, text.rindex(opener)):
            return closer
    return None


def _spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])
