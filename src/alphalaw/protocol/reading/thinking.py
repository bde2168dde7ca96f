"""Finding what a reply holds beside its answer: thinking, and special tokens that a server left in.

A *mark* is a tag that opens or closes thinking, such as <think>. Every reader of replies calls `without_thinking`
first. The code that runs `local/` models uses the same marks to tell when a model is thinking.
"""

import re

from alphalaw.protocol.reading.rules import rule

THINKING_TAGS = ("think", "thinking", "thought", "reasoning", "analysis", "scratchpad", "reflection", "seed:think")
FINAL_CHANNEL = rule(
    r"<\|channel\|>final[^<]{0,20}(?:<\|constrain\|>[^<]{0,20})?<\|message\|>|assistantfinal",
    matches=["<|channel|>final<|message|>", "<|channel|>final <|constrain|>json<|message|>", "assistantfinal"],
    ignores=["<|channel|>analysis<|message|>"],
)
"""Where the answer of gpt-oss begins. A server that drops special tokens leaves only "assistantfinal"."""
CLOSERS = {f"<{tag}>": re.compile(f"</{tag}>") for tag in THINKING_TAGS} | {
    "<|channel|>": FINAL_CHANNEL,
    "<|channel>": re.compile(r"<channel\|>"),
    "[THINK]": re.compile(r"\[/THINK\]"),
    "◁think▷": re.compile("◁/think▷"),
    "<|START_THINKING|>": re.compile(r"<\|END_THINKING\|>"),
    "<|begin_of_thought|>": re.compile(r"<\|end_of_thought\|>"),
}
"""For each mark that opens thinking, the pattern that closes it."""
SPECIAL_TOKEN = rule(
    r"""  <[|\uff5c][^<>]{2,40}>        # DeepSeek writes the bar as a full-width character.
        | <\w{2,20}\|>
        | </s>
        | <(?:end_of_turn|eos|seed:eos|EOS_TOKEN)>""",
    matches=["<|im_end|>", "<turn|>", "</s>", "<end_of_turn>"],
    ignores=["<answer>", "x < 3 and y > 2"],
)
SIGNS_OF_MARKS = ("<", "THINK]", "◁", "assistantfinal")
"""Every mark above holds one of these. Most replies have none, and need no search."""


def without_thinking(text: str) -> str:
    """Return the text with spaces in place of its thinking and special tokens, so that the rest keeps its offsets."""
    if not any(sign in text for sign in SIGNS_OF_MARKS):
        return text
    for opener, closer in CLOSERS.items():
        if opener in text:
            opener_to_closer = rf"(?s)(?={re.escape(opener)}).*?(?:{closer.pattern}|\Z)"
            text = re.sub(opener_to_closer, _as_spaces, text)
        # Where the prompt opened the thinking, the reply holds only its end.
        end_of_thinking = max((match.end() for match in closer.finditer(text)), default=0)
        text = " " * end_of_thinking + text[end_of_thinking:]
    return SPECIAL_TOKEN.sub(_as_spaces, text)


def awaited_closer(text: str) -> re.Pattern[str] | None:
    """Return the pattern that would close the thinking that is open at the end of this text, if any is."""
    if text.endswith("<|start|>assistant"):
        # The model must now choose a channel, and only the final one holds its answer.
        return FINAL_CHANNEL
    for opener, closer in CLOSERS.items():
        if opener in text and not closer.search(text, text.rindex(opener)):
            return closer
    return None


def _as_spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])
