"""Whether a logged debate's prompts show each agent what its peers said in the round before, and nothing later."""

import re

from alphalaw.logs.records import LogRecord, group_records
from alphalaw.logs.warnings import LogWarning


def check_debate_prompts(turns: list[LogRecord]) -> list[LogWarning]:
    """Return the warnings for turns whose teams and steps are set. Only turns whose prompt was logged are counted."""
    n_turns = n_later_turns = n_hearing_same_round = n_lacking_a_peer = 0
    debate_turns = [turn for turn in turns if turn.team and turn.messages]
    for group in group_records(debate_turns, lambda turn: turn.trial_id):
        debate = _Debate(group)
        for turn in group:
            if not turn.prompt:
                continue
            heard_early = debate.peers_heard_in_same_round(turn)
            n_turns += 1
            n_later_turns += turn.step > 0
            n_hearing_same_round += bool(heard_early)
            n_lacking_a_peer += any(
                debate.lacks_last_answer(turn, peer) for peer in debate.peers_of(turn) - heard_early
            )
    warnings = [
        LogWarning(
            "peers_not_shown",
            n_lacking_a_peer,
            f"In {n_lacking_a_peer:,} of {n_later_turns:,} later turns the prompt lacks a peer's last answer, so a "
            "change there may not be the peers' doing.",
        ),
        LogWarning(
            "sequential",
            n_hearing_same_round,
            f"In {n_hearing_same_round:,} of {n_turns:,} turns the prompt holds a peer's reply of the same round, so "
            "later agents knew more, and the votes of a round are not independent.",
        ),
    ]
    return [warning for warning in warnings if warning.n]


class _Debate:
    """The words of one debate, by agent and step."""

    def __init__(self, turns: list[LogRecord]) -> None:
        self.prompts = {(turn.agent, turn.step): _words(turn.prompt) for turn in turns}
        self.replies = {(turn.agent, turn.step): _words(turn.reply or turn.text) for turn in turns}
        self.answers = {(turn.agent, turn.step): turn.belief.answer for turn in turns if not turn.belief.fault}

    def peers_of(self, turn: LogRecord) -> set[str]:
        return {agent for agent, _ in self.answers if agent != turn.agent}

    def peers_heard_in_same_round(self, turn: LogRecord) -> set[str]:
        """Return the peers whose reply of this same round already stands in the turn's prompt."""
        earlier_replies = " ".join(text for (_, step), text in self.replies.items() if step < turn.step)
        heard = set()
        for peer in self.peers_of(turn):
            if (peer, turn.step) not in self.answers:
                continue
            reply = self.replies[peer, turn.step]
            # The same words in an earlier round, or in the peer's own prompt, could explain the match instead.
            is_new = reply not in earlier_replies and reply not in self.prompts[peer, turn.step]
            if is_new and reply in self.prompts[turn.agent, turn.step]:
                heard.add(peer)
        return heard

    def lacks_last_answer(self, turn: LogRecord, peer: str) -> bool:
        """Return whether the turn's prompt has neither the peer's reply of the round before nor its answer."""
        last = (peer, turn.step - 1)
        if last not in self.answers:
            return False
        prompt = self.prompts[turn.agent, turn.step]
        # The question may list every option, so an answer counts only where it stands outside the question.
        question = self.prompts.get((turn.agent, 0), "").strip()
        if question:
            prompt = prompt.replace(question, "")
        answer = self.answers[last]
        return self.replies[last] not in prompt and not (answer and _words(answer) in prompt)


def _words(text: str) -> str:
    """Return the words with a space at each end, so that one text is found in another only as whole words."""
    return " " + " ".join(re.findall(r"\w+", text)) + " "
