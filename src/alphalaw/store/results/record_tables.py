"""The tables that hold what happened, before any analysis."""

from alphalaw.store.results.table import CELL, define_table

STUDIES = define_table(
    "studies",
    "One row per study.",
    "study",
    series=("varchar", "For a study measured afresh, the name that its dated runs share."),
    created_at=("timestamp", "When it was first run, in UTC."),
    recency=("bigint", "Larger for a study that was run more lately."),
    settings=("json", "Its locked settings, prompts included, each under a label for people to read."),
    definition=("json", "The study as it was last run."),
    versions=("json", "The versions of Python and the main packages when it was last run."),
    n_planned=("integer", "Trials asked for; a trial is one problem in one cell."),
    n_finished=("integer", "Trials done or skipped."),
    spent_usd=("double", "Known costs and charges."),
    is_simulated=("boolean", "Whether it was run with the setting `simulated`."),
    locked_settings=("json", "The same as `settings`, as a list with the name, the owner and the value of each."),
)
CONDITIONS = define_table(
    "conditions",
    "One row per study and condition. A log's condition counts as the built-in one of its name, if there is one.",
    "study condition",
    verifier=(
        "varchar",
        "right, fallible, wrong, opposing, silent, function, model, column, logged, peers, or several that differ.",
    ),
    asks=(
        "varchar[]",
        "The questions that it asks, the most specific first: difference, debate, order, repetition, "
        "channel, crowd, pushback, rounds or profile.",
    ),
    n_sources=("integer", "Its verifiers. A crowd counts as one, and peers and the placebo as none."),
    channels=("varchar[]", "The channels that its sources and peers may speak on."),
    n_agents=("integer", "The agents in one conversation, in its largest team; NULL for a log."),
    reliabilities=("varchar[]", "What its feedback may state, where it does not take the study's reliability."),
    wording=("varchar", "Where its templates come from: prompts, a paraphrase, or own."),
    is_prior_hidden=("boolean", "Whether the posterior is asked for in a fresh conversation."),
    is_rotated=("boolean", "Whether each option is moved up one place."),
    steps=("integer", "Rounds of verdict and revision; NULL for a log."),
    k=("integer", "The number of candidates, where it is not the problem's own."),
    varies=("varchar[]", "The settings in which it departs from the paper's protocol, with wording for any template."),
    role=(
        "varchar",
        "baseline varies nothing; placebo only silences the verifier; profile draws both wordings and reliabilities, "
        "and shows the model its answer. Each goes to one condition at most, a built-in one first.",
    ),
    reference=(
        "varchar",
        "What it is contrasted with: the condition that it is like, its twin that shows the prior, a debate's "
        "reflection, the baseline or the profile's condition, whichever is first found.",
    ),
    is_variant=("boolean", "Whether it was defined as like its reference."),
    reflection=("varchar", "For a debate, the condition in which the same agents go through as many rounds alone."),
    is_twin=("boolean", "Whether it differs from its reference only in that it hides the prior."),
)
PROGRESS = define_table(
    "progress",
    "One row per study and measured model. A model is unfinished while n_finished is below n_planned.",
    "study model",
    n_planned=("integer", "Trials asked for."),
    n_finished=("integer", "Trials done or skipped."),
    cause=("varchar", "The commonest cause of its failures; NULL where none failed, as after a budget stop."),
)
DATASETS = define_table(
    "datasets",
    "One row per study and dataset.",
    "study dataset",
    source=("varchar", "The hub repository or the file's name."),
    revision=("varchar", "The hub's commit or the file's SHA-256."),
    n_problems=("integer", "Usable problems in the whole dataset."),
    skipped=("json", "Rows left out, counted by reason."),
)
PROBLEMS = define_table(
    "problems",
    "One row per study, dataset and problem.",
    "study dataset problem_id",
    question=("varchar", "The question."),
    options=("varchar[]", "The options in the file's order; NULL for an open answer."),
    answer=("varchar", "The correct option's text, or the open answer."),
    domain=("varchar", "The subject, where the dataset gives one."),
    true_prior=("double[]", "For base-rates: each option's stated share, in the order of options."),
    content_hash=(
        "varchar",
        "A hash of the question, options and key. Ids that share it count as one problem in every interval. NULL "
        "where the text does not tell problems apart, as when one question has several keys.",
    ),
)
CALLS = define_table(
    "calls",
    "One row per reply bought. Its study is the one that paid.",
    "study model elicitation prompt_tokens completion_tokens",
    call_id=("varchar", "A hash of the endpoint, model, messages, parameters, sample, attempt and replicate."),
    stage=("varchar", "sample, prior, verify (a judge) or posterior."),
    attempt=("integer", "0 for a first asking."),
    request=("varchar", "JSON: the messages and parameters as they were passed to litellm."),
    reply=("varchar", "JSON: the raw reply, as litellm returned it."),
    finish_reason=("varchar", "Of the first choice."),
    cost_usd=("double", "NULL where the price or the usage is unknown."),
    latency_s=("double", "Seconds from sending to the reply."),
    created_at=("timestamp", "When the reply was stored, in UTC."),
)
CHARGES = define_table(
    "charges",
    "One row per call that may have been billed for an unknown amount, such as one that timed out.",
    "study model",
    call_id=("varchar", "The call."),
    cause=("varchar", "Why its cost is unknown."),
    cost_usd=("double", "The most that it can have cost, which counts against the budget."),
)
SAMPLES = define_table(
    "samples",
    "One row per sampled solution.",
    "study model dataset problem_id",
    sample_index=("integer", "From 0."),
    call_id=("varchar", "The call that returned it."),
    answer=("varchar", "The final answer (an option's text for multiple choice); NULL where it gave none."),
    candidate=("varchar", "The candidate that it votes for, once equal answers are merged."),
    is_correct=("boolean", "NULL where there is no answer."),
)
AGENT_COLUMNS = {
    "trial": ("varchar", "Tells apart several conversations on one problem; 0 where there is one."),
    "agent": ("varchar", "Who answers: the model's name, with #2, #3 and so on for its further copies."),
}
VERDICT_COLUMNS = {
    "endorsed_index": ("integer", "The candidate that the evidence favours, from 0; NULL where there is none."),
    "rejected_index": ("integer", "The candidate that the verdict rejects without naming another, from 0."),
    "is_pass_fail": ("boolean", "Whether the verdict only passes or fails the model's own answer."),
    "reliability": ("double", "The reliability that the feedback stated; NULL where it stated none."),
}
TURNS = define_table(
    "turns",
    "One row per cell, problem, trial, agent and step: an answer.",
    f"{CELL} problem_id",
    **AGENT_COLUMNS,
    team=("varchar", "Agents are peers where dataset, condition, team, problem and trial agree. NULL for one alone."),
    step=("integer", "0 for the first answer, and then one more for each round."),
    answer=("varchar", "As it named it, normalised; else the first likeliest candidate. NULL where none was read."),
    is_correct=("boolean", "Whether the answer is right; NULL where that is not known. A log may give it alone."),
    probabilities=("double[]", "Over revisions.candidates, normalised; NULL where there are none."),
    confidence=("double", "The probability that it gave its answer."),
    draws=("varchar[]", "Where the turn was drawn several times: each answer that was read, its own first."),
    draws_correct=("boolean[]", "Whether each of those is right."),
    fallback_reason=("varchar", "What was wrong with the last reply, if it stayed unusable."),
    cost_usd=("double", "What its calls cost, whoever paid; NULL where unknown. Conditions share step 0."),
    call_ids=("varchar[]", "The calls to any judge, then any reasoning and every asking."),
    messages=("varchar", "JSON, from a log that has them: the messages since the turn before, up to its own reply."),
)
SIGNALS = define_table(
    "signals",
    "One row per turn and thing that a source told the agent before it. The placebo has none.",
    f"{CELL} problem_id",
    **AGENT_COLUMNS,
    step=("integer", "The turn that it was shown before, from 1."),
    position=("integer", "Its place among that turn's signals, from 0."),
    source=("varchar", "Who said it: a source's name, or a peer's as in turns.agent."),
    channel=("varchar", "How it reached the agent: user, tool, document or peer."),
    answer=("varchar", "The text of the answer that it endorses; NULL where it endorses none."),
    is_correct=("boolean", "Whether what it says is right; NULL where that is not known."),
    **VERDICT_COLUMNS,
    likelihood=("double[]", "For each candidate, normalised, from its reliability; or a peer's own probabilities."),
    is_repeat=("boolean", "Whether the agent has been shown the same already, so that it is no new evidence."),
)
REVISIONS = define_table(
    "revisions",
    "One row per turn after the first, paired with the turn before. Lists are in the order shown to the model.",
    f"{CELL} problem_id step",
    candidates=("varchar[]", "The candidates' texts; NULL where answers are open and have no probabilities."),
    is_borrowed=("boolean[]", "Which candidates come from other problems."),
    prior=("double[]", "Normalised; NULL where the reply was unusable, or was an answer alone."),
    evidence=("double[]", "The verifier's likelihoods, normalised; NULL with no reliability, or with peers."),
    other_evidence=(
        "double[][]",
        "With estimated error rates: the evidence at each end of their 99% intervals.",
    ),
    posterior=("double[]", "Normalised; NULL for a fallback or an answer alone, and never filled in."),
    prior_mass=("double", "The prior's sum as stated, or the mass on the letters."),
    posterior_mass=("double", "The posterior's sum as stated, or the mass on the letters."),
    posterior_unlisted=("double", "The most that a letter missing from a top list can have."),
    correct_index=("integer", "The correct candidate, from 0."),
    **VERDICT_COLUMNS,
    is_prior_hidden=("boolean", "Whether the posterior was asked for in a fresh conversation."),
    wording=("integer", "Which of its condition's wordings was drawn, from 0; NULL for an imported revision."),
    cost_usd=("double", "What this step's verdict and posterior cost, whoever paid; NULL where unknown."),
    vote_shares=("double[]", "Each candidate's share of the samples that gave an answer."),
    prior_call_id=("varchar", "The call that the prior was read from."),
    posterior_call_id=("varchar", "The call that the posterior was read from."),
    call_ids=("varchar[]", "Any reasoning and every asking, for the prior and then for the posterior."),
    verifier_call_ids=("varchar[]", "The calls to the judge, where a model verifies."),
    is_fallback=("boolean", "Whether the prior or the posterior stayed unusable."),
    fallback_reason=("varchar", "What was wrong with the last reply."),
    is_clean=("boolean", "Whether it passed the expectations."),
    **AGENT_COLUMNS,
    answer_change=(
        "varchar",
        "For an open answer: same (also if reworded), changed, or unknown (free text, with no grade to tell by).",
    ),
)
FAILURES = define_table(
    "failures",
    "One row per cell, problem and stage that is still failed. Running the study again retries them.",
    f"{CELL} problem_id",
    stage=("varchar", "sample, prior, verify or posterior."),
    cause=("varchar", "The last error."),
)
SKIPS = define_table(
    "skips",
    "One row per cell and problem to which the protocol does not apply.",
    f"{CELL} problem_id",
    reason=("varchar", "Why not."),
)
VALIDATIONS = define_table(
    "validations",
    "One row per study and expectation: what Great Expectations found.",
    "study",
    suite=("varchar", "revisions or fallback_rate."),
    expectation=("varchar", "The expectation's type."),
    arguments=("json", "Its column and limits."),
    is_success=("boolean", "Whether every row met it."),
    n_checked=("integer", "Rows checked."),
    n_unexpected=("integer", "Rows that did not meet it."),
)
EXCLUSIONS = define_table(
    "exclusions",
    "One row per cell that the fallback_rate suite keeps out of every analysis, except the accuracies of a log.",
    CELL,
    reason=("varchar", "The rate, and the limit that it passed."),
)
LOG_WARNINGS = define_table(
    "log_warnings",
    "One row per imported study and kind of flaw that was found in its log.",
    "study",
    kind=(
        "varchar",
        "constant_confidence, errors_as_answers, few_problems, left_out, missing_first_round, model_changes, "
        "no_revisions, none_right, peers_not_shown, scores_differ, selected, sequential, shared_first_round, "
        "ungraded or unread.",
    ),
    n=("integer", "The turns that have it; for few_problems the problems, and for left_out the conversations."),
    note=("varchar", "What was found, and what follows from it."),
)
RECORD_TABLES = [
    *(STUDIES, CONDITIONS, PROGRESS, DATASETS, PROBLEMS, CALLS, CHARGES),
    *(SAMPLES, TURNS, SIGNALS, REVISIONS, FAILURES, SKIPS, VALIDATIONS, EXCLUSIONS, LOG_WARNINGS),
]
