"""Finding the worked examples that open a few-shot conversation, so that `entries` does not count them as rounds.

In "Twice 20?" "40" "Twice 3?" "6", the first answer was written into the prompt. Three signs show that:

- The row's question first appears in a later prompt.
- The same opening stands, word for word, in problems with different keys.
- In every conversation a later prompt is a new question, and the reply before it is not the key.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from alphalaw.logs.reading.transcript_turns import TranscriptTurn

MIN_CONVERSATIONS_TO_COMPARE = 8
MANY_OPENING_WORDS = 10
"""Prompts that begin with more different words than this were not made from a few templates of feedback."""
RARELY = 0.1
"""The share of conversations that may break a pattern, as when two happen to have the same prompt."""
MIN_SHARE_WITHOUT_KEYS = 0.2
MIN_CONVERSATIONS_WITHOUT_KEYS = 3
"""With no keys, an opening is an example only if this many conversations, and the share above, have it."""


@dataclass
class Transcript:
    """A conversation's turns, with what its row says about the problem."""

    turns: list[TranscriptTurn]
    key: str
    question: str


def absorb_examples(transcripts: Sequence[Transcript]) -> int:
    """Make each opening example part of the first real turn's prompt. Returns how many conversations had any."""
    counts = _count_shared_openings(transcripts)
    n_unshared = _count_other_questions(transcripts)
    n_changed = 0
    for transcript, n_shared in zip(transcripts, counts, strict=True):
        n_examples = max(n_shared, n_unshared, _count_turns_before_question(transcript))
        if n_examples:
            opening = transcript.turns[: n_examples + 1]
            messages = [message for turn in opening for message in turn.messages]
            transcript.turns[: n_examples + 1] = [TranscriptTurn(messages, opening[-1].submitted)]
            n_changed += 1
    return n_changed


def _count_turns_before_question(transcript: Transcript) -> int:
    """Return how many turns come before the prompt that holds the row's question."""
    if not transcript.question:
        return 0
    for place, turn in enumerate(transcript.turns):
        if transcript.question in turn.prompt:
            # A follow-up may quote a question that the first prompt only words differently.
            return 0 if _shares_most_words(transcript.question, transcript.turns[:place]) else place
    return 0


def _shares_most_words(question: str, turns: list[TranscriptTurn]) -> bool:
    """Return whether one of the prompts has all of the question's numbers and over half of its words."""
    words = set(question.split())
    numbers = {word for word in words if word[0].isdigit()}
    for turn in turns:
        prompt_words = set(turn.prompt.split())
        if numbers <= prompt_words and len(words & prompt_words) > len(words) / 2:
            return True
    return False


def _count_shared_openings(transcripts: Sequence[Transcript]) -> list[int]:
    """Return for each conversation how many of its first turns also stand, word for word, in other problems."""
    keys_by_turn: dict[tuple[str, str], set[str]] = defaultdict(set)
    n_conversations: Counter[tuple[str, str]] = Counter()
    for transcript in transcripts:
        for words in {_words_of(turn) for turn in transcript.turns[:-1]}:
            keys_by_turn[words].add(transcript.key)
            n_conversations[words] += 1
    min_conversations = max(MIN_CONVERSATIONS_WITHOUT_KEYS, MIN_SHARE_WITHOUT_KEYS * len(transcripts))

    def is_example(turn: TranscriptTurn) -> bool:
        words = _words_of(turn)
        has_no_keys = keys_by_turn[words] == {""}
        return len(keys_by_turn[words]) > 1 or (has_no_keys and n_conversations[words] >= min_conversations)

    counts = []
    for transcript in transcripts:
        count = 0
        while count < len(transcript.turns) - 1 and is_example(transcript.turns[count]):
            count += 1
        counts.append(count)

    # Repeated runs of one question, and questions about pictures, also share their openings. Real examples differ in
    # that the prompts after them vary more than the openings do.
    affected = [(transcript, count) for transcript, count in zip(transcripts, counts, strict=True) if count]
    openings = {transcript.turns[0].prompt for transcript, _ in affected}
    questions = {transcript.turns[count].prompt for transcript, count in affected}
    return counts if len(questions) > len(openings) else [0] * len(transcripts)


def _count_other_questions(transcripts: Sequence[Transcript]) -> int:
    """Return how many turns at the start of every conversation are examples, asked before the real question.

    Such examples differ from problem to problem. They show in that a later prompt is again a new question, worded
    like the first, and that no reply before it ends in the key.
    """
    if len(transcripts) < MIN_CONVERSATIONS_TO_COMPARE or not all(transcript.key for transcript in transcripts):
        return 0
    first_prompts = [transcript.turns[0].prompt for transcript in transcripts]
    count = 0
    for place in range(1, min(len(transcript.turns) for transcript in transcripts)):
        prompts = [transcript.turns[place].prompt for transcript in transcripts]
        n_ending_in_key = sum(_ends_in(t.turns[place - 1].messages[-1].text, t.key) for t in transcripts)
        n_distinct_keys = len({transcript.key for transcript in transcripts})
        # An example's answer may equal the key by chance: one time in four, with the keys A to D. We allow one and a
        # half times that rate, and a little more.
        is_chance = n_ending_in_key <= len(transcripts) * (RARELY + 1.5 / n_distinct_keys)
        if not is_chance or not _are_new_questions(prompts, first_prompts):
            break
        count = place
    return count


def _ends_in(reply: str, key: str) -> bool:
    return reply.rstrip(" .)*$}").casefold().endswith(key.casefold())


def _are_new_questions(prompts: list[str], first_prompts: list[str]) -> bool:
    """Return whether each conversation's later prompt is a new question, and not feedback on the first.

    After "Twice 20?", "Twice 3?" is new: it differs between problems, and begins and ends like the first prompt.
    Feedback may also vary by problem, but it repeats the question or begins in words of its own, as in "Wrong. Twice
    20?".
    """
    if not all(prompts) or not all(first_prompts) or len(set(prompts)) < len(prompts) * (1 - RARELY):
        return False
    pairs = list(zip(prompts, first_prompts, strict=True))
    if any(first in prompt or prompt[-1] != first[-1] for prompt, first in pairs):
        return False
    opens_alike = all(prompt.split()[:1] == first.split()[:1] for prompt, first in pairs)
    opens_freely = len({prompt.split()[0] for prompt in prompts}) > min(len(prompts) / 4, MANY_OPENING_WORDS)
    return opens_alike or (opens_freely and all(prompt.endswith("?") for prompt in prompts))


def _words_of(turn: TranscriptTurn) -> tuple[str, str]:
    return turn.prompt, turn.messages[-1].text
