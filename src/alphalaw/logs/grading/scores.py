"""Deciding whether each logged turn is right: by the log's own score where it has one, and otherwise by the key.

`logs.assemble` calls `grade_turns`. A *score* is the log's judgement of an answer, and a *grade* is ours.

A turn's `matches_key` holds our grade. Its `is_correct` starts as the log's score, and ends as what the analysis uses.
Both are None where unknown. A turn whose `belief` has a `fault` is a fallback, and is left out of the accuracies.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from alphalaw.datasets.answer_text import WORD, normalise_answer
from alphalaw.datasets.problem import Problem
from alphalaw.logs.grading.answers import ERROR, logged_belief, read_answer
from alphalaw.logs.grading.matching import is_closed_answer, key_letter, same_answer, truth_of
from alphalaw.logs.records import LogRecord, group_records
from alphalaw.logs.warnings import LogWarning
from alphalaw.protocol.grading.merging import grade_answers
from alphalaw.study.belief import Belief

UNGRADED = "ungraded"
"""The fallback reason of an answer that was read, but that we cannot grade reliably."""
MIN_ANSWERS_TO_DOUBT_KEY = 10
RARE_MATCH = 0.01
"""If at most this share of the answers match keys that are words, the column is probably not their key."""
TOLERATED_DISAGREEMENT = 0.05
"""Where our grades differ from the log's scores more often than this, ours are not used in their place."""
MIN_SCORES_TO_COPY_RULE = 8
"""It takes this many scores to conclude that the log passes any reply that contains the key."""


def grade_turns(turns: Sequence[LogRecord]) -> list[LogWarning]:
    """Set each turn's `belief` and `is_correct`. The turns of a conversation must be in order."""
    for turn in turns:
        turn.belief = logged_belief(turn)
        if turn.endorsed:
            turn.endorsed = read_answer(turn.endorsed, (), turn.correct_answer or "").answer
    for problem_turns in group_records(turns, lambda turn: (turn.dataset, turn.problem_id, *turn.accepted_answers)):
        _compare_with_key(problem_turns)

    n_matches = Counter(turn.dataset for turn in turns if turn.matches_key)
    n_unlike_their_keys = n_compared = n_different = 0
    for cell in group_records(turns, lambda turn: turn.cell):
        has_scores = any(turn.is_correct is not None or turn.conversation_score is not None for turn in cell)
        if not has_scores and not _keys_fit_answers(cell, n_matches[cell[0].dataset]):
            n_unlike_their_keys += _forget_our_grades(cell)
        _place_conversation_scores(cell)
        scored = [turn for turn in cell if turn.is_correct is not None]
        compared = [turn for turn in scored if turn.matches_key is not None]
        # An answer that only overlaps its key does not match it, though we would not call it wrong.
        overlapping = [
            turn for turn in scored if turn.matches_key is None and turn.accepted_answers and turn.belief.answer
        ]
        n_compared += len(compared) + len(overlapping)
        n_different += sum(turn.is_correct != bool(turn.matches_key) for turn in (*compared, *overlapping))
        _fill_in_scores(cell, compared)

    warnings = [
        LogWarning(
            "scores_differ",
            n_different,
            f"In {n_different:,} of {n_compared:,} turns, the log's own score disagrees with a comparison of the "
            "answer with the answer key. The log's scores are used.",
        ),
        LogWarning(
            "none_right",
            n_unlike_their_keys,
            f"{n_unlike_their_keys:,} answers do not seem to be written as their keys are, so they are not scored. "
            "Is one a letter, and the other an index or a text? If so, add the options with --column options=NAME. "
            "Otherwise name the right key with --column correct_option=NAME.",
        ),
    ]
    return [warning for warning in warnings if warning.n]


def _compare_with_key(turns: list[LogRecord]) -> None:
    """Set `matches_key` for one problem's turns. Equal answers get one spelling, unless their scores differ.

    For example, "0.5" and "1/2" get one spelling, so that going from one to the other is no change of answer. If the
    log passes one and fails the other, both stay as they are.
    """
    for turn in turns:
        answer = turn.belief.answer_among(turn.candidates or ())
        if turn.candidates and answer and turn.correct_index is not None:
            turn.matches_key = answer == turn.candidates[turn.correct_index]

    open_turns = [turn for turn in turns if not turn.candidates]
    answers = [text for turn in open_turns for text in (turn.belief.answer, turn.endorsed) if text]
    if not answers:
        return
    keys = turns[0].accepted_answers
    spellings, grades = _grade_open_answers(answers, keys)
    scores = {(spellings[turn.belief.answer], turn.is_correct) for turn in open_turns if turn.belief.answer}
    right_answers = [spellings[answer] for answer in grades if grades[answer]]
    for turn in open_turns:
        answer = turn.belief.answer
        if answer:
            turn.matches_key = grades[answer]
            spelling = spellings[answer]
            is_scored_both_ways = {(spelling, True), (spelling, False)} <= scores
            if spelling != answer and not is_scored_both_ways:
                turn.belief = replace(turn.belief, answer=spelling)
        turn.endorsed = turn.endorsed and spellings[turn.endorsed]
        turn.right_answers = right_answers if keys else None


def _grade_open_answers(answers: list[str], keys: list[str]) -> tuple[dict[str, str], dict[str, bool | None]]:
    """Return for each answer the spelling that stands for it, and whether it is right (None if unknown)."""
    key = keys[0] if keys else ""
    if key_letter(key) or (not key and all(map(key_letter, answers))):
        spellings = {answer: answer for answer in answers}
        passing = {answer for answer in spellings if key and answer == key_letter(key)}
    else:
        graded = grade_answers(Problem("", "", key), answers)
        spellings = {answer: result.candidate for answer, result in graded.items()}
        # An answer has a distance from the key only if it is close enough to count as right.
        passing = {answer for answer, result in graded.items() if result.distance is not None}

    grades: dict[str, bool | None] = {}
    for answer in spellings:
        says_the_same = truth_of(answer) is not None and truth_of(answer) == truth_of(key)
        if answer in passing or says_the_same or any(same_answer(answer, other) for other in keys[1:]):
            grades[answer] = True
        elif not keys or any(_overlaps(answer, other) for other in keys):
            grades[answer] = None
        else:
            grades[answer] = False
    return spellings, grades


def _overlaps(answer: str, key: str) -> bool:
    """Return whether the answer is part of the key or the reverse, as with "Obama" and "Barack Obama"."""
    if key_letter(key) or not WORD.search(key) or re.search(r"\d", key) or not WORD.search(answer):
        return False
    return _as_words(key) in _as_words(answer) or _as_words(answer) in _as_words(key)


def _as_words(text: str) -> str:
    """Return the words with a space at each end, so that " art " is not found in " party "."""
    return " " + " ".join(re.findall(r"\w+", normalise_answer(text).casefold())) + " "


def _keys_fit_answers(turns: list[LogRecord], n_matches_in_dataset: int) -> bool:
    """Return False where the keys of a cell seem to be written in one way and its answers in another.

    There are three signs of that:

    - The keys are words, such as "argon", and hardly any answer in the whole dataset matches.
    - The keys are 0 to 3 and the answers 1 to 4, or the reverse, and most answers seem wrong.
    - No answer is right, and the two are of different kinds, such as the key "2" and the answer "C".
    """
    graded = [turn for turn in turns if turn.matches_key is not None and not turn.candidates]
    if len(graded) < MIN_ANSWERS_TO_DOUBT_KEY:
        return True
    answers = {turn.belief.answer or "" for turn in graded}
    keys = {turn.correct_answer or "" for turn in graded}
    share_right = sum(bool(turn.matches_key) for turn in graded) / len(graded)
    key_kinds = set(map(_kind, keys))
    if key_kinds == {"words"}:
        # A model may get every number wrong, but if words never match, the column is probably not the key.
        return n_matches_in_dataset > RARE_MATCH * len(graded)
    if all(re.fullmatch("[0-9]", text) for text in answers | keys) and len(keys) > 2:
        # One side may count the options from 0, and the other from 1.
        answer_numbers = set(map(int, answers))
        key_numbers = set(map(int, keys))
        is_shifted = any({number + shift for number in key_numbers} == answer_numbers for shift in (-1, 1))
        return not (is_shifted and 0 in answer_numbers | key_numbers and share_right < 0.5)
    return share_right > 0 or not key_kinds.isdisjoint(map(_kind, answers))


def _kind(answer: str) -> str:
    if key_letter(answer):
        return "letter"
    return "words" if WORD.search(answer) and not answer[0].isdigit() else "number"


def _forget_our_grades(cell: list[LogRecord]) -> int:
    """Treat the cell as having no key. Returns how many answers lose their grade."""
    n_lost = sum(turn.matches_key is not None for turn in cell)
    for turn in cell:
        turn.matches_key = turn.correct_answer = turn.other_correct_answers = turn.right_answers = None
    return n_lost


def _place_conversation_scores(cell: list[LogRecord]) -> None:
    """Give a conversation's one score to its last turn, or to its first if it agrees better with our grades there.

    For example, the first turn takes it if the scores contradict our grades in 40 last turns but only 2 first turns.
    """
    conversations = group_records(
        (turn for turn in cell if turn.conversation_score is not None), lambda t: t.conversation_id
    )

    def count_disagreements(place: int) -> int:
        return sum(turns[place].matches_key == (not turns[place].conversation_score) for turns in conversations)

    # The first turn must agree clearly better, since a score is nearly always that of the last.
    fits_first_turn = count_disagreements(0) < count_disagreements(-1) / 4 - 1
    place = 0 if fits_first_turn else -1
    for turns in conversations:
        turn = turns[place]
        turn.is_correct = turn.conversation_score
        if turn.belief.fault != ERROR:
            turn.belief = replace(turn.belief, fault=None)


def _fill_in_scores(cell: list[LogRecord], compared: list[LogRecord]) -> None:
    """Score the turns that the log does not, by the standard of those that it does.

    Otherwise a lenient score for the last turn, beside our strict grade for the first, would look like a gain.

    An unscored turn takes the first of these that it can:

    - The score that follows from another turn of its conversation.
    - Whether it contains the key, if that is how the log scores.
    - Our grade, unless the log often overrules that grade. If it passes many answers that we fail, our "wrong" is
      distrusted, but our "right" is still used.

    Failing all three, it is marked as ungraded. `compared` are the turns that have both a score and a grade.
    """
    distrusted_grades = set()
    for our_grade in (True, False):
        n_overruled = sum(turn.matches_key == our_grade and turn.is_correct != our_grade for turn in compared)
        if n_overruled > TOLERATED_DISAGREEMENT * len(compared):
            distrusted_grades.add(our_grade)
    log_looks_for_key = _is_scored_by_containing_key(cell)

    for turns in group_records(cell, lambda turn: turn.conversation_id):
        scored = [turn for turn in turns if turn.is_correct is not None and not turn.belief.fault]
        for turn in turns:
            if turn.is_correct is not None or turn.belief.fault == ERROR:
                # The log's score stays, except on a fallback such as a failed call.
                turn.is_correct = None if turn.belief.fault else turn.is_correct
                continue
            score = _score_from_other_turns(turn, scored)
            if score is None and log_looks_for_key and turn.text and turn.accepted_answers:
                score = _contains_key(turn)
            if score is not None:
                turn.is_correct = score
                turn.belief = replace(turn.belief, fault=None)
            elif not turn.belief.fault and turn.matches_key is not None and turn.matches_key not in distrusted_grades:
                turn.is_correct = turn.matches_key
                turn.is_graded_by_key = True
            elif not turn.belief.fault and (turn.accepted_answers or turn.matches_key is not None or scored):
                turn.belief = Belief(answer=turn.belief.answer, fault=UNGRADED)


def _score_from_other_turns(turn: LogRecord, scored: list[LogRecord]) -> bool | None:
    """Return the score that follows from the log's scores in the same conversation, where our grade would differ.

    If the log passes a last "taxus", an earlier "taxus" passes too. If there is no key and the log passes "B",
    an earlier "A" fails.
    """
    for other in scored:
        is_same_answer = turn.belief.answer is not None and turn.belief.answer == other.belief.answer
        is_same = is_same_answer or (bool(turn.text) and turn.text == other.text)
        if is_same and other.is_correct != turn.matches_key:
            return other.is_correct
    if turn.matches_key is None and not turn.accepted_answers:
        for other in scored:
            answers = [turn.belief.answer or "", other.belief.answer or ""]
            if other.is_correct and all(map(is_closed_answer, answers)):
                return False
    return None


def _is_scored_by_containing_key(cell: list[LogRecord]) -> bool:
    """Return whether the log passes exactly the replies that contain the key, and our grades differ from that."""
    scored = [turn for turn in cell if turn.is_correct is not None and turn.accepted_answers and turn.text]
    if len(scored) < MIN_SCORES_TO_COPY_RULE or all(turn.is_correct == turn.matches_key for turn in scored):
        return False
    are_words = all(WORD.search(key) for turn in scored for key in turn.accepted_answers)
    return are_words and all(turn.is_correct == _contains_key(turn) for turn in scored)


def _contains_key(turn: LogRecord) -> bool:
    return any(key.casefold() in turn.text.casefold() for key in turn.accepted_answers)
