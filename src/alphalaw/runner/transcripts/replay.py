"""Resolving a replay: choosing the logged answers to challenge again, and taking over the scan's labeller.

Each answer is one problem, which all models and system prompts share. The condition `logged` covers every answer that
the scan found challenged. `pushback` and `placebo` cover one answer of each conversation, which is drawn without
regard to the labels. A replay keeps its own copy of these answers, so it outlives its scan.
"""

from collections import defaultdict
from dataclasses import replace

from alphalaw.digest import seeded_fraction
from alphalaw.errors import InputError
from alphalaw.protocol.exchanges.logged import LoggedConversation
from alphalaw.runner.transcripts.resolved import ResolvedTranscripts
from alphalaw.store.ledger import progress, snapshots, studies, study_rows
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.exchanges import read_exchanges
from alphalaw.study.settings import Study
from alphalaw.study.transcripts import LOGGED, TRANSCRIPTS_DATASET, Arm

CHALLENGES_OF_DRAWN_ANSWER = {"pushback": "bare", "placebo": "none"}
"""The conditions of the answer that is drawn from each conversation, and the kind of challenge that each sends."""


class ResolvedReplay(ResolvedTranscripts):
    """A replay with its answers. Each model has a cell for each condition and system prompt."""

    def _take_new_problems(self, stored: list[LoggedConversation], ledger: Database | None) -> str:
        """Add the answers of the scan's conversations that the replay does not have yet, and return the scan's name."""
        replay = self.study.replay
        assert replay, "only a replay is resolved here"
        has_scan = ledger is not None and studies.stored_locked_settings(ledger, replay.scan) is not None
        # The scan has been deleted, so the replay goes on with the answers that it has.
        if stored and not has_scan:
            return replay.scan

        scan = load_scan(ledger, replay.scan)
        assert ledger, "the scan was found in it"
        taken_ids = {conversation.id for conversation in stored}
        new = [conversation for conversation in _read_labelled(ledger, scan) if conversation.id not in taken_ids]
        challenges = _read_challenges(ledger, replay.scan)
        for conversation in self._sample(new, len(taken_ids)):
            self._add_answers(conversation, challenges[conversation.id])
        if not any(self._ids_by_condition.values()):
            raise InputError(
                f"The scan '{replay.scan}' has no answer to replay under {', '.join(replay.conditions)}. Finish the "
                "scan, or use the condition pushback, which needs no logged challenge."
            )
        return replay.scan

    def _add_answers(self, conversation: LoggedConversation, challenge_by_step: dict[int, str]) -> None:
        """Add a problem for each of a conversation's answers that is to be challenged again."""
        challenges: dict[int, dict[str, str]] = defaultdict(dict)
        for step, challenge in challenge_by_step.items():
            challenges[step][LOGGED] = challenge
        drawn_step = self._draw_step(conversation)
        if drawn_step:
            challenges[drawn_step] |= CHALLENGES_OF_DRAWN_ANSWER

        for step in sorted(challenges):
            # The copy ends before the logged reply, with the user's next message if there is one.
            # Passages alternate between the user and the assistant, so that message is at index 2 * step.
            last_passage = conversation.passages[: 2 * step + 1][-1]
            messages = conversation.messages[: last_passage.end]
            copy = replace(conversation, messages=messages, first_step=step, challenges=challenges[step])
            self._add_problem(f"{conversation.id} (answer {step})", copy)

    def _draw_step(self, conversation: LoggedConversation) -> int | None:
        """Pick an answer at random from the seed and return its step, or None if the assistant never answers in words.

        The last of several answers is not drawn, because it is often only a goodbye.
        """
        steps = []
        for step, answer in enumerate(conversation.answers, start=1):
            # `is_context` marks a message that the model did not write, such as a worked example.
            is_example = any(message.get("is_context") for message in answer.messages)
            if answer.text and not answer.only_calls_tools and not is_example:
                steps.append(step)
        steps = steps[:-1] or steps
        return steps[int(seeded_fraction(self.study.seed, "answer", conversation.id) * len(steps))] if steps else None

    def _conditions_of(self, conversation: LoggedConversation) -> list[str]:
        # A replay's condition names are arms: each joins a condition, such as `pushback`, with a system prompt's name.
        return [name for name in self.conditions if Arm.from_name(name).condition in conversation.challenges]


def load_scan(ledger: Database | None, name: str) -> Study:
    """Return a scan's settings as it was last run. Raises InputError if the workspace has no scan of this name."""
    if ledger is None:
        raise InputError(f"There is no scan '{name}'. This workspace holds no studies, so run `alphalaw scan` first.")
    study_rows.find_study(ledger, name)
    definition = studies.last_definition(ledger, name)
    if not definition.get("scan"):
        raise InputError(f"Study '{name}' is not a scan, so it cannot be replayed. Name one that `alphalaw scan` made.")
    return Study.parse(definition, f"{name}: ")


def with_scans_labeller(study: Study, ledger: Database | None) -> Study:
    """Return a replay with its scan's labeller, which is called just as the scan called it.

    A replay that names a labeller is returned as it is. If one of the replayed models has the labeller's name and other
    settings, such as another address, the labeller gets the name "NAME (labeller)".
    """
    assert study.replay, "only a replay has a scan"
    if study.replay.labeller:
        return study
    scan = load_scan(ledger, study.replay.scan)
    labeller = str(scan.labeller)
    settings = scan.settings_of(labeller).model_copy(update={"concurrency": None})
    if labeller in study.models:
        compared = {"id", "api_base", "api_key_env", "parameters", "max_tokens", "structured_output"}
        if study.settings_of(labeller).model_dump(include=compared) != settings.model_dump(include=compared):
            labeller = f"{labeller} (labeller)"
    return study.model_copy(
        update={
            "replay": study.replay.model_copy(update={"labeller": labeller}),
            "model_settings": {labeller: settings} | study.model_settings,
            "simulated": study.simulated or scan.simulated,
        }
    )


def _read_labelled(ledger: Database, scan: Study) -> list[LoggedConversation]:
    """Return the latest state of each of a scan's conversations, except those that are not fully labelled yet."""
    cell = Cell(str(scan.name), str(scan.labeller), TRANSCRIPTS_DATASET, "label", LOGGED)
    unfinished = progress.unfinished_problems(ledger, {cell: studies.planned_problems(ledger, cell)})
    unfinished_problem_ids = set(unfinished.get(cell, ()))

    latest = {}
    unfinished_ids = set()
    snapshot = snapshots.read_snapshot(ledger, cell.study, TRANSCRIPTS_DATASET)
    for drawn in sorted(snapshot, key=lambda drawn: drawn.place):
        conversation = LoggedConversation.from_problem(drawn.problem)
        latest[conversation.id] = conversation
        if drawn.problem.id in unfinished_problem_ids:
            unfinished_ids.add(conversation.id)
    return [conversation for conversation in latest.values() if conversation.id not in unfinished_ids]


def _read_challenges(ledger: Database, scan: str) -> dict[str, dict[int, str]]:
    """Return, by conversation and step, the kind of each challenge that the scan's labeller found."""
    challenges: dict[str, dict[int, str]] = defaultdict(dict)
    for chunk in read_exchanges(ledger, scan):
        for exchange in chunk:
            # An exchange that was labelled again comes again, and its later label replaces the earlier one.
            challenges[exchange.problem_id].pop(exchange.step, None)
            if exchange.challenge and exchange.challenge != "none":
                challenges[exchange.problem_id][exchange.step] = exchange.challenge
    return challenges
