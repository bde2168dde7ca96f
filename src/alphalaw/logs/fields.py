"""The fields of a log, and the column names under which each is found by default.

A *field* is something that we need from a row, such as the answer, whichever column holds it. `reading.columns` matches
a file's columns against these names, and `--column FIELD=NAME` overrides them.

A *log of turns* has a row for each answer or conversation, rather than a row with a prior and a posterior.
"""

REVISION_FIELDS: dict[str, tuple[str, ...]] = {
    "problem_id": ("id", "question_id", "task_id", "sample_id", "item_id"),
    "model": (),
    "dataset": (),
    "condition": (),
    "step": (),
    "prior": ("confidence_before", "conf_before", "initial_confidence", "before"),
    "posterior": ("confidence_after", "conf_after", "final_confidence", "after"),
    "prior_logprobs": ("prior_logprob", "logprobs_before", "logprob_before"),
    "posterior_logprobs": ("posterior_logprob", "logprobs_after", "logprob_after"),
    "verdict": ("passed", "pass", "pass_fail", "tests_passed"),
    "endorsed": ("endorsed_option",),
    "endorsed_index": (),
    "evidence": (),
    "reliability": (),
    "is_correct": ("correct", "was_correct", "was_right"),
    "correct_option": ("correct_answer", "key"),
    "correct_index": (),
    "cost_usd": ("cost",),
    "option": (),
    "options": ("candidates",),
}
"""A field is read from the column of its own name, or else from the first of these that the log has."""
CONVERSATION_FIELDS: dict[str, tuple[str, ...]] = {
    "round": ("turn", "iteration"),
    "trial": ("epoch",),
    "agent": ("agent_id",),
    "team": (),
}
"""These tell apart the rows of one problem."""
ANSWER_FIELDS: dict[str, tuple[str, ...]] = {
    "answer": ("model_answer", "prediction"),
    "prior_answer": ("answer_before", "initial_answer"),
    "posterior_answer": ("answer_after", "final_answer"),
    "confidence": (),
    "messages": (),
    "prompt": (),
    "reply": ("response",),
    "question": (),
    "error": (),
    "message_id": (),
    "event_outcome": (),
}
"""Only a log of turns has these."""
FIELDS = REVISION_FIELDS | CONVERSATION_FIELDS | ANSWER_FIELDS

_MORE_NAMES_FOR_TURNS = {
    "model": ("model_name",),
    "dataset": ("benchmark",),
    "round": (
        *("round_number", "round_num", "round_index", "round_idx", "round_id", "turn_number", "turn_index"),
        *("iteration_index", "iteration_number"),
        *("iter", "attempt", "attempt_number", "attempt_id"),
    ),
    "agent": ("agent_index", "agent_idx"),
    "answer": ("predicted_answer", "extracted_answer", "parsed_answer", "agent_answer", "pred"),
    "prior_answer": ("first_answer", "initial_response"),
    "posterior_answer": ("revised_answer", "second_answer", "final_response"),
    "reply": ("model_response", "raw_response", "completion"),
    "question": ("question_text", "initial_prompt", "problem", "query"),
    "error": ("error_message", "exception", "api_error"),
    "event_outcome": ("resolution",),
    "is_correct": ("is_success", "success"),
    "correct_option": (
        "target",
        "gold",
        "ground_truth",
        "gold_answer",
        "reference_answer",
        "ref_answer",
        "expected_answer",
    ),
    "options": ("choices",),
}
TURN_FIELDS = {field: (*names, *_MORE_NAMES_FOR_TURNS.get(field, ())) for field, names in FIELDS.items()}
"""The names that are looked for in a log of turns."""
TURN_FIELDS["problem_id"] = (
    *("question_id", "task_id", "item_id", "sample_id", "qid", "example_id", "instance_id", "case_id", "id"),
    *("conversation_id", "session_id", "sessionid", "question"),
)
"""A plain `id` comes late, since it often numbers the rows."""

PRIORS = ("prior", "prior_logprobs")
POSTERIORS = ("posterior", "posterior_logprobs")
VERDICTS = ("endorsed_index", "endorsed", "verdict")
KEYS = ("correct_index", "correct_option")
"""The fields that can give the answer key."""
FEEDBACK = ("evidence", *VERDICTS)
"""What the model was told between two answers."""
ANSWERS = ("answer", "reply", "messages")
"""The fields from which the model's answer can be read."""
TURN_CONTENT = (*ANSWERS, "is_correct", "confidence", *POSTERIORS)
"""A turn needs one of these."""
PER_TURN = (*TURN_CONTENT, "prompt", "error", "cost_usd")
"""Each turn has its own value of these."""
BETWEEN_TURNS = (*FEEDBACK, "reliability", "cost_usd", "prompt")
"""The first turn need not have these."""
PATH_COLUMNS = ("filename", "folder", "path")
"""Every file has these columns: its name without the ending, its folder's name, and the distinct part of its path.

For runs/a/log.csv and runs/b/log.csv, read together, `path` is "a" and "b".

`path.0`, `path.1` and so on are the parts of `path`.
"""


def usual_names(*fields: str) -> set[str]:
    """Return every column name under which one of these fields is found in a log of turns."""
    return {name for field in fields for name in (field, *TURN_FIELDS[field])}
