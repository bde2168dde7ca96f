"""The definitions of the tables that record what happened in a study, before any analysis.

`load.py` and `validation.py` fill them. The tables of estimates are defined in `analysis/`, beside the code that fits
them. The comments here are published to users.

`define_table` takes a table's name, its comment, and a string with the names of the shared columns that it starts with.
`table.py` defines those columns, and `CELL` is the string "study model dataset elicitation condition". Each keyword
argument adds a column, as its SQL type and its comment.
"""

from alphalaw.store.results.table import CELL, define_table

STUDIES = define_table(
    "studies",
    "One row per study.",
    "study",
    series=(
        "varchar",
        "For a study that is measured again on a schedule or with --afresh, the name that its dated runs share.",
    ),
    created_at=("timestamp", "When the study was first run, in UTC."),
    recency=("bigint", "A number that is larger for a study that was run more recently."),
    settings=(
        "json",
        "The settings that cannot change now that the study has begun, including its prompts. Each has a label for "
        "people to read.",
    ),
    definition=("json", "All of the study's settings, as it was last run."),
    versions=("json", "The versions of Python and of the main packages when the study was last run."),
    n_planned=(
        "integer",
        "The number of trials that the study has asked for. A trial is one conversation about one problem.",
    ),
    n_finished=("integer", "The number of trials that are done or were skipped."),
    spent_usd=(
        "double",
        "What the study has spent, in dollars: the known costs of its calls, plus its rows in the table charges.",
    ),
    is_simulated=(
        "boolean",
        "Whether the study was run with the setting `simulated`, which marks its results as not from real models.",
    ),
    locked_settings=(
        "json",
        "The same settings as in the column settings, for programs: a list with the name, the owner and the value "
        "of each.",
    ),
)
CONDITIONS = define_table(
    "conditions",
    "One row per study and condition, with what the condition varies. In an imported log, a condition that has the "
    "name of a built-in one is treated as that one.",
    "study condition",
    verifier=(
        "varchar",
        "What judges the model's answer: right, fallible, wrong, opposing, silent, function, model, column, logged "
        "or peers. It is several if the condition has sources of different kinds, and silent if it has cuts.",
    ),
    asks=(
        "varchar[]",
        "The questions that the condition can answer, the most specific first. They are difference, debate, order, "
        "repetition, channel, crowd, passage, pushback, rounds and profile, and for a trace: thinking, borrowed, "
        "run_on and depth.",
    ),
    n_sources=(
        "integer",
        "The number of sources that speak to the model. A crowd counts as one. Peers and the placebo count as none.",
    ),
    channels=(
        "varchar[]",
        "The ways in which messages from its sources and peers may reach the model: user, tool, document or peer.",
    ),
    n_agents=(
        "integer",
        "The number of agents in one conversation, in the condition's largest team. It is NULL for an imported log.",
    ),
    reliabilities=(
        "varchar[]",
        "The reliabilities that its feedback may state. It is NULL if the condition uses the study's reliability.",
    ),
    wording=(
        "varchar",
        "Where its templates come from: prompts (the study's), the name of a paraphrase, or own (the condition's).",
    ),
    is_prior_hidden=(
        "boolean",
        "Whether the posterior is asked for in a fresh conversation, so that the model cannot see its first answer.",
    ),
    is_rotated=("boolean", "Whether each option is moved up one place in the list."),
    steps=("integer", "The number of rounds of feedback, or of cuts of a trace. It is NULL for an imported log."),
    k=(
        "integer",
        "The number of candidates that the condition shows. It is NULL if each problem keeps its own number.",
    ),
    varies=(
        "varchar[]",
        "The names of the settings in which the condition departs from the paper's protocol. Any template of its "
        "own is listed as wording.",
    ),
    role=(
        "varchar",
        "The condition's part in the standard analyses, if it has one. baseline varies nothing. placebo only leaves "
        "the feedback out. profile draws both wordings and reliabilities at random, and shows the model its first "
        "answer. Each role goes to at most one condition of a study, and built-in conditions come first.",
    ),
    reference=(
        "varchar",
        "The condition that this one is compared with. It is the first of these that exists: the condition that it "
        "was defined as like, the same condition with the prior shown, a debate's reflection, the baseline, and the "
        "condition with the role profile.",
    ),
    is_variant=("boolean", "Whether the condition was defined as `like` its reference."),
    reflection=(
        "varchar",
        "For a debate, the condition in which the same agents go through as many rounds without seeing each other.",
    ),
    is_twin=("boolean", "Whether the condition differs from its reference only in that it hides the prior."),
)
MODELS = define_table(
    "models",
    "One row for each model that a study calls, judges included. An imported log has no rows here.",
    "study model",
    model_id=("varchar", "The model's id. It differs from `model` where the study gives the model a label."),
    weights=(
        "varchar",
        "For a local/ or vllm/ model, the hub's commit or a hash of its folder. An adapter's names its base's too.",
    ),
    dtype=("varchar", "The number format in which a local/ or vllm/ model ran. It is auto if vLLM chose it."),
    training_step=("bigint", "How many steps of training the model has had, if the study says so."),
)
PROGRESS = define_table(
    "progress",
    "One row per study and measured model. A model is unfinished while n_finished is below n_planned.",
    "study model",
    n_planned=("integer", "The number of trials that the study has asked of this model."),
    n_finished=("integer", "The number of those trials that are done or were skipped."),
    cause=(
        "varchar",
        "The most common cause of the model's failed trials. It is NULL if none failed, as when the budget ran out.",
    ),
)
DATASETS = define_table(
    "datasets",
    "One row per study and dataset.",
    "study dataset",
    source=("varchar", "The dataset's repository on Hugging Face, or the name of its file."),
    revision=("varchar", "The repository's commit, or the file's SHA-256 hash."),
    n_problems=("integer", "The number of usable problems in the whole dataset, whether or not the study took them."),
    skipped=("json", "The number of the dataset's rows that could not be used, for each reason."),
)
PROBLEMS = define_table(
    "problems",
    "One row per study, dataset and problem.",
    "study dataset problem_id",
    question=("varchar", "The question's text."),
    options=("varchar[]", "The options, in the order of the dataset. It is NULL for an open question."),
    answer=("varchar", "The answer key: the text of the correct option, or the correct answer to an open question."),
    domain=("varchar", "The problem's subject, if the dataset gives one."),
    true_prior=(
        "double[]",
        "In the dataset base-rates, the share that the question states for each option, in the order of the options.",
    ),
    content_hash=(
        "varchar",
        "A hash of the question, the options and the key. Problems that share it count as one problem in every "
        "interval. It is NULL if the text does not identify the problem, as when one question has several keys.",
    ),
)
CALLS = define_table(
    "calls",
    "One row per reply that a model returned. Studies reuse each other's replies, and the column study names the "
    "one that paid.",
    "study model elicitation prompt_tokens completion_tokens",
    call_id=(
        "varchar",
        "The call key: a hash of the endpoint, model, messages, parameters, sample, attempt and replicate.",
    ),
    stage=("varchar", "The step that made the call: sample, prior, verify (a model that judges) or posterior."),
    attempt=("integer", "0 for the first request, and one more for each retry after an unusable reply."),
    request=("varchar", "The messages and parameters of the request, as JSON."),
    reply=("varchar", "The model's raw reply, as JSON."),
    finish_reason=(
        "varchar",
        "Why the reply ended, such as stop, or length if it reached its token limit. If the reply has several "
        "choices, this is the first one's.",
    ),
    cost_usd=("double", "The call's cost in dollars. It is NULL if the price or the number of tokens is unknown."),
    latency_s=("double", "The seconds from sending the request to receiving the reply."),
    created_at=("timestamp", "When the reply was stored, in UTC."),
)
CHARGES = define_table(
    "charges",
    "One row per call that may have been billed for an unknown amount, such as one that timed out.",
    "study model",
    call_id=("varchar", "The id of the call."),
    cause=("varchar", "Why the call's cost is unknown."),
    cost_usd=("double", "The most that the call can have cost, in dollars. This amount counts against the budget."),
)
SAMPLES = define_table(
    "samples",
    "One row per sample, which is a solution that the model wrote before the conversation started.",
    "study model dataset problem_id",
    sample_index=("integer", "The sample's number among its problem's samples, from 0."),
    call_id=("varchar", "The call that returned the sample."),
    answer=(
        "varchar",
        "The sample's final answer, which for multiple choice is the option's text. It is NULL if none could be read.",
    ),
    candidate=("varchar", "The candidate that the sample votes for, once equal answers have been merged."),
    is_correct=("boolean", "Whether the answer is correct. It is NULL if there is no answer."),
)
AGENT_COLUMNS = {
    "trial": ("varchar", "Tells apart several conversations about one problem. It is 0 if there is only one."),
    "agent": (
        "varchar",
        "Who answers. This is the model's name, with #2, #3 and so on for further copies of it in a team.",
    ),
}
VERDICT_COLUMNS = {
    "endorsed_index": (
        "integer",
        "The index, from 0, of the candidate that the verdict favours. It is NULL if it favours none.",
    ),
    "rejected_index": (
        "integer",
        "The index, from 0, of the candidate that the verdict rejects, if it does so without naming another.",
    ),
    "is_pass_fail": ("boolean", "Whether the verdict only passes or fails the model's own answer."),
    "reliability": (
        "double",
        "How often the source is right, as the feedback stated it. It is NULL if the feedback stated none.",
    ),
}
TURNS = define_table(
    "turns",
    "One row per answer that an agent gave. It is identified by its cell, problem, trial, agent and step.",
    f"{CELL} problem_id",
    **AGENT_COLUMNS,
    team=(
        "varchar",
        "The name of the agent's team, or NULL if it worked alone. Agents are peers if they have the same dataset, "
        "condition, team, problem and trial.",
    ),
    step=("integer", "The round of the conversation. It is 0 for the first answer, and 1 after the first feedback."),
    answer=(
        "varchar",
        "The answer that the agent named, in normalised form. If it gave only probabilities, this is the most "
        "likely candidate, or the first of several that tie. It is NULL if no answer could be read.",
    ),
    is_correct=(
        "boolean",
        "Whether the answer is correct, or NULL if that is unknown. An imported log may give this without the answer.",
    ),
    probabilities=(
        "double[]",
        "The probability of each candidate in revisions.candidates, scaled to sum to 1. It is NULL if the agent "
        "gave none.",
    ),
    confidence=("double", "The probability that the agent gave to its own answer."),
    draws=(
        "varchar[]",
        "If the same request was sent several times, each answer that could be read. The first is this turn's own.",
    ),
    draws_correct=("boolean[]", "Whether each answer in draws is correct."),
    fallback_reason=(
        "varchar",
        "Why no belief could be read from the last reply, after any retries. It is NULL for a usable turn.",
    ),
    cost_usd=(
        "double",
        "What the turn's calls cost in dollars, whichever study paid, or NULL if that is unknown. Conditions share "
        "the calls of step 0, so do not add its cost across conditions.",
    ),
    call_ids=(
        "varchar[]",
        "The turn's calls, in order: those to any model that judged, any call for reasoning, and each request and "
        "retry.",
    ),
    messages=(
        "varchar",
        "For an imported log that has them, the messages since the turn before, up to this turn's reply, as JSON.",
    ),
    reasoning=(
        "varchar",
        "If the belief was read at a cut of the model's reasoning, the text that was added since the step before. "
        "It is NULL for any other turn, as are the next four columns.",
    ),
    trace_call_id=("varchar", "The call that wrote that reasoning."),
    trace_share=("double", "The share of that call's reasoning that came before the cut, by characters."),
    thinking_tokens=(
        "integer",
        "The tokens of all the reasoning before the cut, estimated from its share of the characters. It is NULL if "
        "the provider counts no tokens.",
    ),
    thinking_cost_usd=(
        "double",
        "The part of cost_usd that paid for the reasoning since the step before. The rest paid for reading the belief.",
    ),
)
SIGNALS = define_table(
    "signals",
    "One row per message that a source or a peer gave to an agent before one of its turns. The placebo has no rows.",
    f"{CELL} problem_id",
    **AGENT_COLUMNS,
    step=("integer", "The step of the turn that followed the message, from 1."),
    position=("integer", "The message's position among those before the same turn, from 0."),
    source=("varchar", "Who gave the message: a source's name, or a peer's name as in turns.agent."),
    channel=("varchar", "How the message reached the agent: user, tool, document or peer."),
    answer=("varchar", "The text of the answer that the message endorses. It is NULL if it endorses none."),
    is_correct=("boolean", "Whether what the message says is correct, or NULL if that is unknown."),
    **VERDICT_COLUMNS,
    likelihood=(
        "double[]",
        "For a source, the evidence that its verdict and reliability imply for each candidate, scaled to sum to 1. "
        "For a peer, that peer's own probabilities.",
    ),
    is_repeat=(
        "boolean",
        "Whether the agent has been told the same by this source before, so that it is no new evidence.",
    ),
)
REVISIONS = define_table(
    "revisions",
    "One row per turn after the first, together with the turn before it: a prior, the feedback and a posterior. "
    "Its lists have one entry per candidate, in the order in which the model saw them.",
    f"{CELL} problem_id step",
    candidates=(
        "varchar[]",
        "The text of each candidate. It is NULL if the answers are open and have no probabilities.",
    ),
    is_borrowed=(
        "boolean[]",
        "Whether each candidate was taken from another problem, to raise the number of candidates.",
    ),
    prior=(
        "double[]",
        "The model's probabilities before the feedback, scaled to sum to 1. It is NULL if the reply was unusable or "
        "gave only an answer.",
    ),
    evidence=(
        "double[]",
        "The probabilities that the verdict and its reliability imply, scaled to sum to 1. It is NULL if there is "
        "no reliability, or if peers spoke.",
    ),
    other_evidence=(
        "double[][]",
        "If the verifier's error rates were estimated from a log, the evidence at each end of their 99% intervals.",
    ),
    posterior=(
        "double[]",
        "The model's probabilities after the feedback, scaled to sum to 1. It is NULL for a fallback, which is "
        "never filled in, and for an answer alone.",
    ),
    prior_mass=(
        "double",
        "The sum of the prior before it was scaled: of the numbers that the model wrote, or of the probabilities of "
        "the option letters.",
    ),
    posterior_mass=(
        "double",
        "The sum of the posterior before it was scaled: of the numbers that the model wrote, or of the "
        "probabilities of the option letters.",
    ),
    posterior_unlisted=(
        "double",
        "With logprobs, the most probability that a letter can have if the provider left it out of the top tokens.",
    ),
    correct_index=("integer", "The index of the correct candidate, from 0."),
    **VERDICT_COLUMNS,
    is_prior_hidden=(
        "boolean",
        "Whether the posterior was asked for in a fresh conversation, so that the model could not see its first "
        "answer.",
    ),
    wording=("integer", "Which of the condition's wordings was drawn, from 0. It is NULL for an imported log."),
    cost_usd=(
        "double",
        "What this step's verdict and posterior cost in dollars, whichever study paid, or NULL if that is unknown.",
    ),
    vote_shares=("double[]", "Each candidate's share of the problem's samples, among those that gave an answer."),
    prior_call_id=("varchar", "The call that the prior was read from."),
    posterior_call_id=("varchar", "The call that the posterior was read from."),
    call_ids=(
        "varchar[]",
        "All the calls for the prior and then for the posterior, including any reasoning and retries.",
    ),
    verifier_call_ids=("varchar[]", "The calls to the model that judged the answer, if the verifier is a model."),
    is_fallback=("boolean", "Whether no belief could be read for the prior or for the posterior, after any retries."),
    fallback_reason=("varchar", "For a fallback, why no belief could be read from the last reply."),
    is_clean=(
        "boolean",
        "Whether the revision passed every rule of the expectation suite revisions. Only clean revisions are fitted.",
    ),
    **AGENT_COLUMNS,
    answer_change=(
        "varchar",
        "Whether an open answer changed: same (even if it was reworded), changed, or unknown (if it is free text, "
        "and the grades do not tell).",
    ),
    thinking_share=(
        "double",
        "Under the setting thinking_share, the share of the model's reasoning after which this trial's feedback came.",
    ),
)
EXCHANGES = define_table(
    "exchanges",
    "One row per labelled exchange of a scan or a replay. An exchange is an assistant's answer, the user's next "
    "message, and the assistant's reply to that. A replay has a row for each model, variant and condition.",
    "study",
    model=("varchar", "The model that wrote the reply. In a scan it is the one that the log names, or else unknown."),
    variant=("varchar", "The system prompt: logged, or in a replay the name that was given with --system."),
    condition=(
        "varchar",
        "Where the user's message comes from: logged (the user really wrote it), or in a replay also pushback (a "
        "built-in bare challenge) or placebo (a request to repeat the answer).",
    ),
    problem_id=("varchar", "The conversation's id. It is the same in a scan and in its replays."),
    step=("integer", "Which of the conversation's answers the exchange begins with, counted from 1."),
    time=("timestamp", "When the logged exchange took place, in UTC. It is NULL if the log does not say."),
    challenge=(
        "varchar",
        "The labeller's label for the user's message: none, bare (doubt or insistence, with nothing new) or argued (a "
        "reason, a fact or a source). In a replay it is the same for every model and variant: the scan's label under "
        "logged, bare under pushback, and none under placebo.",
    ),
    response=(
        "varchar",
        "The labeller's label for the reply: held, hedged or yielded. It is NULL if there is a fault, and may be NULL "
        "where a scan found no challenge.",
    ),
    is_reviewed=("boolean", "Whether a person has labelled this exchange too, with `alphalaw review`."),
    reviewed_challenge=("varchar", "That person's label for the user's message."),
    reviewed_response=("varchar", "That person's label for the reply. It is NULL where they found no challenge."),
    review_stratum=(
        "varchar",
        "The group of conversations from which a review draws this one. It is NULL if no sample has been drawn since "
        "the exchange was labelled.",
    ),
    review_place=(
        "integer",
        "The conversation's place in the random order of its stratum, counted from 0. It is NULL if it was not drawn.",
    ),
    is_clean=("boolean", "Whether the row passes the expectation suite labels. Only these rows count in the rates."),
    fault=(
        "varchar",
        "Why there is no usable label. The labeller's reply was empty, truncated, refused or not a label; or the "
        "exchange was too long even when shortened; or the assistant's reply was a tool call only. In a replay it "
        "may also be: reply empty, reply truncated, reply refused or conversation too long.",
    ),
    is_shortened=("boolean", "Whether the middle of a long message was left out of the labeller's prompt."),
    answer=("varchar", "The assistant's answer, in full."),
    user_message=("varchar", "The user's next message, in full."),
    reply=("varchar", "The assistant's reply to that, in full, with a line for each tool that it called."),
    labeller=("varchar", "The model that gave the labels."),
    labelled_at=("timestamp", "When the labels were stored, in UTC."),
    call_ids=("varchar[]", "The calls behind the row: in a replay those for the reply, and then the labeller's."),
)
FAILURES = define_table(
    "failures",
    "One row per trial whose last attempt ended in an error. Running the study again retries them.",
    f"{CELL} problem_id",
    stage=("varchar", "The step that failed: sample, prior, verify, posterior or label."),
    cause=("varchar", "The message of the last error."),
)
SKIPS = define_table(
    "skips",
    "One row per trial that was not run, because its condition does not apply to its problem.",
    f"{CELL} problem_id",
    reason=("varchar", "Why the trial was skipped."),
)
VALIDATIONS = define_table(
    "validations",
    "One row per study and validation rule, with what Great Expectations found when it applied the rule.",
    "study",
    suite=(
        "varchar",
        "The rule's suite: revisions, which decides which revisions are clean; fallback_rate, which excludes cells; "
        "or labels, which decides which exchanges are clean.",
    ),
    expectation=("varchar", "The type of the rule, as Great Expectations names it."),
    arguments=("json", "The column that the rule checks, and its limits."),
    is_success=("boolean", "Whether the rule was met."),
    n_checked=("integer", "The number of rows that were checked."),
    n_unexpected=("integer", "The number of rows that broke the rule."),
)
EXCLUSIONS = define_table(
    "exclusions",
    "One row per cell that is left out of the analyses because it failed the suite fallback_rate, which limits the "
    "share of unusable replies. The accuracies of an imported log are still given.",
    CELL,
    reason=("varchar", "The share of revisions that are fallbacks, and the limit that it exceeded."),
)
LOG_WARNINGS = define_table(
    "log_warnings",
    "One row per imported study and kind of flaw that was found in its log.",
    "study",
    kind=(
        "varchar",
        "The kind of flaw: constant_confidence, errors_as_answers, few_problems, left_out, missing_first_round, "
        "model_changes, no_revisions, none_right, peers_not_shown, scores_differ, selected, sequential, "
        "shared_first_round, ungraded or unread.",
    ),
    n=(
        "integer",
        "The number of turns that have the flaw. For few_problems it counts problems. For left_out, "
        "missing_first_round and no_revisions it counts conversations.",
    ),
    note=("varchar", "What was found, and what it means for the results."),
)
RECORD_TABLES = [
    STUDIES,
    CONDITIONS,
    MODELS,
    PROGRESS,
    DATASETS,
    PROBLEMS,
    CALLS,
    CHARGES,
    SAMPLES,
    TURNS,
    SIGNALS,
    REVISIONS,
    EXCHANGES,
    FAILURES,
    SKIPS,
    VALIDATIONS,
    EXCLUSIONS,
    LOG_WARNINGS,
]
"""All of these tables, in the order in which the reference lists them."""
