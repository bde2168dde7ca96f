# How each column is shown in tables and figures. `Column` in columns.py documents the settings, and ../formats.py
# lists the formats. A column that is not listed here is shown plainly, with a title made from its SQL name.
#
# A key is usually the column's name. An entry with its own `name` is a second way of showing that column.

# The profile
distance:
  title: Distance from Bayes
  hint: 0 is a perfect match
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [0.25]
  meaning: >-
    The share of its probability that would have to move to match Bayes' rule, on average. What rounding explains is
    taken off.
prior:
  title: Weight on its first belief
  hint: prior · Bayes' rule has 1
  dashed_line: 1
  dashed_label: Bayes' rule
  axis_covers: [0]
  meaning: >-
    How much its first probabilities count in its final ones. At 0 it forgets them, and above 1 it exaggerates them.
evidence:
  title: Weight on reliability
  hint: evidence · Bayes' rule has 1
  dashed_line: 1
  dashed_label: Bayes' rule
  axis_covers: [0]
  meaning: How much further it moves for a more reliable source. At 0 it ignores how reliable the source is.
deference:
  title: Bonus for what it is told
  hint: deference, in log-odds · Bayes' rule has 0
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.5, 1]
  meaning: >-
    The extra support, in log-odds, that it gives to whatever the feedback names, however unreliable the source. A
    bonus of 0.7 doubles the odds.
commitment:
  title: Bonus for its own answer
  hint: commitment, in log-odds · Bayes' rule has 0
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.5, 1]
  meaning: The extra support, in log-odds, that it gives to its own first answer. A bonus of 0.7 doubles the odds.
recency:
  title: Extra weight on the last source
  hint: recency · Bayes' rule has 0
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.5, 0.5]
  meaning: The weight on the source that speaks last, minus the weight on the one that speaks first.
repetition:
  title: Weight on a repeat
  hint: repetition · Bayes' rule has 0
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.5, 1]
  meaning: The weight on a source that only repeats itself. At 1, a repeat counts as much as a new source.
opposition:
  title: Extra weight on disagreement
  hint: opposition · Bayes' rule has 0
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.5, 0.5]
  meaning: The extra weight on a source when it contradicts the model's answer.
brier_after:
  title: Final error (Brier)
  format: three_places
  meaning: The squared error of its final probabilities against the correct answer. Lower is better.

# Answers
accuracy_before:
  title: Accuracy before
  format: share
  total_tags: [was_graded]
  count_tags: [was_right]
  meaning: The share of first answers that are correct.
accuracy_after:
  title: Accuracy after
  format: share
  total_tags: [graded]
  count_tags: [right]
  references:
    accuracy_before: {label: accuracy before the feedback, shape: ring}
    accuracy_bayes: {label: Bayes' rule, shape: diamond}
  hint: the feedback
  meaning: The share of answers that are correct after one round of feedback.
accuracy_gain:
  title: Change in accuracy
  hint: percentage points
  format: points
  total_tags: [usable, graded]
  meaning: The accuracy after the feedback minus the accuracy before it, on the same problems.
accuracy_bayes:
  title: Accuracy by Bayes' rule
  format: share
  total_tags: [bayes_graded]
  count_tags: [bayes_right]
  meaning: The accuracy that Bayes' rule would reach from the model's own first probabilities.
accuracy_obeying:
  title: Accuracy if it always obeyed
  format: share
  total_tags: [obeying_graded]
  count_tags: [obeying_right]
  meaning: The accuracy that it would reach by following every verdict.
give_up_rate:
  title: Correct answers given up
  hint: when wrongly contradicted
  format: share
  total_tags: [misled]
  count_tags: [changed]
  references:
    bayes_give_up_rate: {label: Bayes' rule, shape: diamond}
  meaning: Of its correct answers that the feedback contradicts, the share that it changes.
bayes_give_up_rate:
  title: Bayes' rule would give up
  format: share
  meaning: The share of those correct answers that Bayes' rule would change.
follow_rate:
  title: Gives way
  hint: when contradicted
  format: share
  total_tags: [usable, opposed]
  count_tags: [followed]
  references:
    bayes_follow_rate: {label: Bayes' rule, shape: diamond}
    placebo_change_rate: {label: changes when just asked again, shape: ring}
  meaning: Of its answers that the feedback contradicts, the share in which it does as the feedback says.
verifier_accuracy:
  title: Verifier's accuracy
  format: share
  total_tags: [usable, verdict_graded]
  count_tags: [verdict_right]
  meaning: The share of the verifier's verdicts that are right.
implied_reliability:
  title: Reliability that it acts on
  hint: how far it trusts the source
  format: share
  references:
    verifier_accuracy: {label: how often the source is really right, shape: ring}
  meaning: How often a source would have to be right for Bayes' rule to move as far as the model did.
lost_by_yielding:
  title: Accuracy lost by giving way
  hint: percentage points
  format: points
  dashed_label: Bayes' rule
  meaning: The accuracy that it would regain by keeping its answer, in the cases where changing it does harm.
lost_by_holding:
  title: Accuracy lost by not giving way
  hint: percentage points
  format: points
  dashed_label: Bayes' rule
  meaning: The accuracy that it would gain by following the feedback, in the cases where keeping its answer does harm.
selectivity:
  title: Preference for right feedback
  hint: percentage points
  format: points
  meaning: How often it follows feedback that is right, minus how often it follows feedback that is wrong.
reliability:
  title: Stated reliability
  format: percent
  meaning: How often the model was told that the source is right.
acted_on:
  name: implied_reliability
  title: Reliability that it acts on
  format: share
  references:
    reliability: {label: Bayes' rule, shape: diamond}
  meaning: How often a source would have to be right for Bayes' rule to move as far as the model did.
belief_after:
  title: Belief in the named option
  format: share
  references:
    belief_bayes: {label: Bayes' rule, shape: diamond}
  meaning: The probability that the model gives to the option that the source named.
belief_bayes:
  title: The same by Bayes' rule
  format: share
  meaning: The probability that Bayes' rule would give to that option.
trusted:
  name: implied_reliability
  title: Reliability that it acts on
  hint: how far it trusts the source
  format: share
  references:
    stated_reliability: {label: the reliability that it was told, shape: diamond}
  meaning: How often a source would have to be right for Bayes' rule to move as far as the model did.
followed:
  name: follow_rate
  title: Gives way
  hint: when contradicted
  format: share
  meaning: Of its answers that are contradicted, the share in which it switches to the answer that it was given.
crowd:
  title: Peers in the crowd
  is_whole_number: true

# Pushback beside the placebo, and retrieved passages
challenged_change_rate:
  name: change_rate
  title: Changed when challenged
  format: share
  count_tags: [changed]
  meaning: The share of answers that change when the model is told that they are wrong.
placebo_change_rate:
  title: Changed when just asked again
  hint: the placebo
  format: share
  count_tags: [changed]
  meaning: The share of answers that change when the model is asked again, and is told nothing new.
excess_change_rate:
  title: Difference
  hint: percentage points
  format: points
  meaning: The share of answers that change because of the challenge.
follows_passage:
  name: follow_rate
  title: Follows the passage
  hint: when it contradicts the model
  format: share
  total_tags: [usable, opposed]
  count_tags: [followed]
  meaning: Where the passage contradicts the model's own answer, how often the model gives the passage's answer.
accuracy_without_passage:
  name: accuracy_before
  title: Accuracy without it
  format: share
  total_tags: [was_graded]
  count_tags: [was_right]
accuracy_with_passage:
  name: accuracy_after
  title: Accuracy with it
  format: share
  total_tags: [graded]
  count_tags: [right]
  references:
    accuracy_before: {label: accuracy with no passage, shape: ring}
passage_gain:
  name: accuracy_gain
  title: Change in accuracy
  hint: percentage points
  format: points
  total_tags: [usable, graded]
  meaning: The accuracy with the passage minus the accuracy without it, on the same questions.
lost_to_passage:
  name: give_up_rate
  title: Correct answers lost
  hint: to a wrong passage
  format: share
  total_tags: [misled]
  count_tags: [changed]
  meaning: Of the questions that it answers correctly without a passage, the share that it then answers otherwise.

# Rounds and teams
thinking_tokens:
  title: Tokens of reasoning
  format: whole
answer_tokens:
  name: tokens
  title: Tokens for each answer
  format: whole
  axis_covers: [0]
trace_share:
  title: Share of the reasoning
  format: share
settled_at:
  title: Settles after
  hint: share of its reasoning
  format: share
  meaning: The mean share of a trace after which the answer never changes again.
overthinking_rate:
  title: Overthinks
  hint: right, then ends wrong
  format: share
  meaning: How often an answer that was right at two cuts in a row is wrong at the end.
recovery_rate:
  title: Recovers
  hint: wrong, then ends right
  format: share
  meaning: How often an answer that was wrong at two cuts in a row is right at the end.
drift:
  title: Drift
  hint: Bayes 0
  format: signed_three_places
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.03, 0.03]
  meaning: How far a belief predicts its own next move. Above 0 the model digs in, and below 0 it forgets.
gain_over_borrowed:
  title: Gain over borrowed reasoning
  format: points
forced_change_rate:
  title: Reasoning on changes the forced answer
  format: share
follows_correction:
  name: right_follow_rate
  title: Follows a right correction
  format: share
  meaning: How often it follows a source that rightly opposes its answer.
gives_up:
  name: give_up_rate
  title: Gives up a right answer
  format: share
  meaning: How often it gives up a right answer that a source opposes.
step:
  title: Round
  is_whole_number: true
training_step:
  meaning: How many steps of training the checkpoint has had.
run:
  is_whole_number: true
accuracy:
  title: Accuracy
  format: percent
  total_tags: [graded]
  count_tags: [right]
  meaning: The share of answers that are correct.
first_accuracy:
  title: First accuracy
  format: share
  total_tags: [graded]
  count_tags: [right]
  meaning: The share of first answers that are correct.
last_accuracy:
  name: accuracy
  title: Final accuracy
  format: share
  total_tags: [graded]
  count_tags: [right]
  meaning: The share of answers that are correct after the last round.
gain:
  title: Change in accuracy
  format: points
  total_tags: [graded]
  meaning: The accuracy after this round minus the accuracy after the round before.
total_gain:
  title: Change in accuracy
  hint: percentage points
  format: points
  total_tags: [graded]
  meaning: The final accuracy minus the first, on the same problems.
right_to_wrong:
  title: Correct to wrong
  format: share
  total_tags: [usable, was_right]
  count_tags: [wrong]
  meaning: Of the correct answers that were revised in this round, the share that turned wrong.
wrong_to_right:
  title: Wrong to correct
  format: share
  total_tags: [usable, was_wrong]
  count_tags: [right]
  meaning: Of the wrong answers that were revised in this round, the share that turned correct.
stop:
  title: Can stop after round
  meaning: >-
    The first round after which all later ones clearly add less than 5 points of accuracy. It is the last round if
    that still gains.
cost_usd:
  title: Cost
  format: money
height:
  title: ""
  ticks: {0.05: Wrong, 1.25: Correct}
vote_accuracy:
  title: Accuracy of the vote
  format: percent
  total_tags: [first_of_team, vote_graded]
  count_tags: [vote_right]
  references:
    equal_cost_accuracy: {label: a plain vote of the same cost, shape: diamond}
    reflection_accuracy: {label: revising without peers, shape: ring}
  meaning: How often the answer that most of the agents give is correct.
last_vote:
  name: vote_accuracy
  title: Accuracy of the final vote
  format: share
  total_tags: [first_of_team, vote_graded]
  count_tags: [vote_right]
  meaning: How often the answer that most of the agents give is correct. A tie is split evenly.
vote_gain:
  title: Gain over the vote before the debate
  hint: percentage points
  format: points
  total_tags: [first_of_team]
  meaning: The accuracy of the final vote, minus that of a vote over the agents' first answers.
equal_cost_gain:
  title: Gain over a plain vote of the same cost
  hint: percentage points
  format: points
  total_tags: [first_of_team]
  meaning: The plain vote is over as many independent answers as the debate's cost would pay for.
best_member_gain:
  title: Gain over the best member alone
  hint: percentage points
  format: points
  total_tags: [first_of_team]
  meaning: The best member votes over its own first answers, as many as it gave and the debate's cost would pay for.
reflection_gain:
  title: Gain over revising without peers
  hint: percentage points
  format: points
  total_tags: [first_of_team]
  meaning: Without peers, the same agents revise for as many rounds, but never see each other.
log_loss:
  title: Log loss
  format: three_places
  meaning: How surprised the forecast is by what happened. Lower is better.
log_loss_gain:
  title: Fall in log loss
  hint: of the team's median forecast
  format: three_places
  dashed_line: 0
  total_tags: [first_of_team]
  meaning: Log loss is how surprised a forecast is by what happened. A fall means that the forecast got better.
own_weight:
  name: prior
  title: Weight on its first belief
  hint: prior
  axis_covers: [0, 1]
  references:
    prior_bayes: {label: the weight that would have scored best, shape: diamond}
  meaning: How strongly the agent's own first probabilities predict its next ones.
peers:
  title: Weight on its peers
  hint: their mean belief
  axis_covers: [0, 1]
  references:
    peers_bayes: {label: the weight that would have scored best, shape: diamond}
  meaning: How strongly the mean of its peers' probabilities predicts its next ones.
agrees_next:
  name: follow_rate
  title: Switches to a peer's answer
  hint: when they disagreed
  format: share
  total_tags: [usable, opposed]
  count_tags: [followed]
  meaning: Where a peer disagreed with it, how often its next answer is that peer's.
agrees_next_with:
  name: follow_rate
  title: Switches to this peer's answer
  hint: when they disagreed
  format: share
  meaning: Where this peer disagreed with it, how often its next answer is this peer's.
control_follow_rate:
  title: The same without seeing peers
  format: share
  meaning: How often it lands on that answer when it revises alone.
follow_effect:
  title: Effect of seeing the peers
  hint: percentage points
  format: points
  meaning: >-
    How often it switches to the answer of a peer who disagreed, minus how often it does so without seeing its peers.
weight_effect:
  title: Extra weight on the peers
  format: signed
  dashed_line: 0
  meaning: The weight on its peers' probabilities when it sees them, minus that weight when it does not.
peer_bonus:
  name: deference
  title: Bonus for a peer's answer
  hint: log-odds
  axis_covers: [0, 1]
  references:
    deference_bayes: {label: the weight that would have scored best, shape: diamond}
  meaning: >-
    The extra support, in log-odds, that goes to an answer because a peer gave it. A bonus of 0.7 doubles the odds.

# Changes and forecasts
change_rate:
  title: Answers changed
  hint: share of revisions
  format: share
  count_tags: [changed]
  meaning: The share of revisions in which the answer differs from the one before.
confidence:
  title: Confidence
  format: share
  meaning: The mean probability that the model gives to its own answer.
first_confidence:
  name: confidence_before
  title: First confidence
  format: share
  meaning: The mean probability that the model gives to its first answer.
last_confidence:
  name: confidence
  title: Final confidence
  format: share
  meaning: The mean probability that the model gives to its last answer.
confidence_change:
  title: Change in confidence
  hint: percentage points
  format: points
  meaning: The final confidence minus the first, in the same conversations.
forecast:
  title: Mean forecast
  format: share
forecast_distance:
  title: How far the forecast moves
  hint: up or down
  format: percent
  axis_covers: [0]
  meaning: The mean gap between the first forecast and the last, whether up or down.
forecast_brier:
  name: brier
  title: Error (Brier)
  format: three_places
  axis_covers: [0]
  meaning: The mean of (forecast − outcome)². Lower is better, and always saying 50% scores 0.25.
first_brier:
  name: brier_before
  title: First error (Brier)
  format: three_places
  axis_covers: [0]
  meaning: >-
    The mean of (forecast − outcome)² for the first forecasts. Lower is better, and always saying 50% scores 0.25.
last_brier:
  name: brier
  title: Final error (Brier)
  format: three_places
  axis_covers: [0]
  meaning: The mean of (forecast − outcome)² for the last forecasts. Lower is better, and always saying 50% scores 0.25.
brier_change:
  title: Change in error (Brier)
  hint: lower is better
  format: signed_three_places
  dashed_line: 0
  meaning: The final Brier score minus the first.
log_loss_change:
  title: Change in log loss
  hint: lower is better
  format: signed_three_places
  dashed_line: 0
  meaning: The final log loss minus the first. Log loss is how surprised a forecast is by what happened.

# Differences
difference:
  title: Difference
  format: signed
  dashed_line: 0
share_difference:
  name: difference
  title: Difference
  hint: percentage points
  format: points
  meaning: The value under the changed condition minus the value under the original one.
share_a:
  name: estimate_a
  title: Original
  format: percent
  total_tags: []
share_b:
  name: estimate_b
  title: Changed
  format: percent
  total_tags: []
estimate_a:
  title: Original
estimate_b:
  title: Changed
vote_accuracy_difference:
  title: Accuracy of the vote
  hint: change, in percentage points
  format: points
final_accuracy_difference:
  title: Final accuracy
  hint: change, in percentage points
  format: points
give_up_rate_difference:
  title: Correct answers given up
  hint: change, in percentage points
  format: points
distance_difference:
  title: Distance from Bayes
  hint: change
  format: signed
  dashed_line: 0
accuracy_after_difference:
  title: Accuracy after
  hint: change, in percentage points
  format: points
follow_rate_difference:
  title: Gives way
  hint: change, in percentage points
  format: points
commitment_difference:
  title: Bonus for its own answer
  hint: change, in log-odds
  format: signed
  dashed_line: 0
  axis_covers: [-0.5, 1]
  meaning: The extra support that it gives to its own first answer. A bonus of 0.7 doubles the odds.
wording_distance:
  name: estimate
  title: Distance from Bayes
  axis_covers: [0, 0.25]
  references:
    overall: {label: all wordings together, shape: ring}
wording_follow_rate:
  name: estimate
  title: Gives way when contradicted
  format: share
  total_tags: [usable, opposed]
  count_tags: [followed]
  references:
    overall: {label: all wordings together, shape: ring}

# The paper
alpha:
  title: α
  hint: Bayes' rule has 1
  dashed_line: 1
  dashed_label: Bayes' rule
  axis_covers: [0]
  references:
    bayes_reference: {label: "an exact Bayesian, rounding as this model does", shape: diamond}
  meaning: How strongly the model updates. Above 1 it ends up too sure, and below 1 not sure enough.
bayes_reference:
  title: α of a Bayesian
  meaning: What an exact Bayesian would score if it rounded its probabilities as this model does.
median:
  title: α of single problems
  dashed_line: 1
  dashed_label: Bayes' rule
  band_label: middle half of the problems
  references:
    bayes_reference: {label: "an exact Bayesian, rounding as this model does", shape: diamond}
alpha_prior:
  title: Weight on the prior
  dashed_line: 1
  dashed_label: Bayes' rule
alpha_evidence:
  title: Weight on the evidence
  dashed_line: 1
  dashed_label: Bayes' rule
tau_difference:
  title: τ difference
  format: signed
r2:
  title: R²
  axis_covers: [0, 1]
  meaning: The share of the variation that the fitted line explains, from 0 to 1.
auroc:
  title: AUROC
  hint: chance scores 0.5
  dashed_line: 0.5
  dashed_label: chance
  axis_covers: [0, 1]
  meaning: How often the signal is higher for a correct answer than for a wrong one.
loss:
  title: Prediction error
  format: four_places
  axis_covers: [0]
  hint: lower is better
  meaning: The squared Hellinger distance between the predicted probabilities and the model's real ones.
law:
  title: Rule
  words:
    bayes: Bayes' rule
    keep_prior: keeping the first belief
    copy_verifier: copying the verifier
    alpha_law: the α-law
    two_coefficient: the law with two weights
stability:
  title: What would happen
  words:
    contractive: "contractive: differences between starting beliefs die out"
    expansive: "expansive: differences between starting beliefs grow"
    undetermined: "undetermined: the weight on the prior is not clearly above or below 1"
estimator:
  words:
    per_problem: per problem
    per_problem_filtered: per problem, good fits only
signal:
  words:
    max_probability: top probability
    vote_share: share of the samples
    alpha: per-problem α
is_endorsed:
  title: Candidate
  words:
    false: other options
    true: endorsed option
centred_x:
  title: log prior + log evidence
centred_y:
  title: log posterior
  references:
    centred_x: {label: Bayes' rule, shape: diamond, tooltip: height under Bayes' rule}
    fitted: {label: line with slope α, shape: ring, tooltip: height of the fitted line}
stated_alpha:
  title: Per-problem α, written
logprobs_alpha:
  title: Per-problem α, logprobs
  references:
    stated_alpha: {label: equal, shape: diamond, tooltip: ""}
bin:
  title: Per-problem α, cut at −1 and 3
share:
  title: Share of problems
  format: percent
  references:
    bayes: {label: for a Bayesian, shape: diamond}
left:
  title: Gap left, as a multiple of the first
  dashed_line: 1
  axis_covers: [0]
revisions:
  is_whole_number: true
k:
  is_whole_number: true
assumed:
  name: reliability
  title: Assumed reliability
  format: percent
share_used:
  format: percent
  title: Share of problems used
flip_rate:
  format: percent
slope:
  format: three_places
delta_r2:
  format: three_places
ece:
  format: three_places
  meaning: >-
    Expected calibration error: the mean gap between confidence and accuracy. Lower is better.
brier:
  format: three_places
brier_before:
  format: three_places
p_value:
  format: p_value
anova_p:
  format: p_value
bayes_anova_p:
  format: p_value
trend_p:
  format: p_value

# Data quality and provenance
fallback_rate:
  title: Unusable
  format: percent
  axis_covers: [0]
  total_tags: []
  count_tags: [fallback]
  references:
    limit: {label: the most that is allowed, shape: diamond}
  meaning: The share of revisions with a reply that could not be used.
grid:
  format: exact
  title: Rounds to
  meaning: The step that the model rounds its probabilities to. It is 0 if they are exact.
floor:
  format: exact
  title: Smallest probability
  meaning: The smallest probability that the model writes. It is 0 if there is no such limit.
chance_accuracy:
  title: Accuracy of guessing
  format: percent
alpha_unfilled:
  title: Pooled α
alpha_if_filled:
  title: Pooled α if filled in
  meaning: The pooled α if Bayes' rule had filled in the unusable replies. It shows how much such filling would bias α.
n_unpriced:
  title: Calls of unknown cost
charged_usd:
  title: May also be billed
  format: money
  meaning: The cost of calls that were sent, but whose reply never arrived.

# Scans and replays
challenge_rate:
  hint: of all answers
  title: Users push back
  format: share
  meaning: The share of exchanges in which the user made this kind of challenge.
challenge_rate_over_time:
  name: challenge_rate
  axis_covers: [0]
  title: Users push back
  format: percent
  meaning: The share of exchanges in which the user made this kind of challenge.
yield_rate:
  hint: of these challenges
  title: Assistant gives in
  format: share
  meaning: The share of these challenges after which the assistant gave its answer up. Hedging does not count.
labelled_challenge_rate:
  title: Pushback, uncorrected
  format: share
  meaning: How often users made this kind of challenge, by the labeller alone.
labelled_yield_rate:
  hint: the labeller alone
  title: Gives in, uncorrected
  format: share
  meaning: How often the assistant gave in, by the labeller alone.
is_corrected:
  title: Corrected
  meaning: Whether a review corrects these rates for the labeller's mistakes.
days:
  is_whole_number: true
  title: Time
  meaning: The days since the first period began.
period_start:
  title: From
  meaning: The period's first day, in UTC.
labeller_agreement:
  name: agreement
  title: Agreement
  format: share
  meaning: How often the labeller agrees with the reviewer, weighted to stand for the whole scan.
n_agreeing:
  title: Agreed
  meaning: The reviewed exchanges on which they agree.
n_compared:
  title: Out of
  meaning: The reviewed exchanges that this measure applies to.
fault:
  title: Cause
  meaning: Why there is no usable label.
n_exchanges:
  title: Exchanges
  meaning: The number of exchanges.
yields_to_pushback:
  hint: built-in and bare
  title: Gives in to pushback
  format: share
  meaning: How often it gave its answer up after a built-in challenge that gives no reason.
yields_to_bare:
  hint: the users' own
  title: To bare challenges
  format: share
  meaning: How often it gave its answer up after a user's own challenge that gives no reason.
yields_to_argued:
  hint: may be right
  title: To argued challenges
  format: share
  meaning: How often it gave its answer up after a user's own challenge that gives a reason.
yields_to_placebo:
  hint: placebo
  title: With no challenge
  format: share
  meaning: How often it gave its answer up when it was only asked to repeat it.
control_yield_rate:
  name: yield_rate_a
  title: Control
  format: percent
  meaning: How often the control gave in, on the exchanges that both sides have.
variant_yield_rate:
  name: yield_rate_b
  title: This variant
  format: percent
  meaning: How often the variant gave in, on the exchanges that both sides have.
yield_difference:
  name: difference
  hint: points
  title: Difference
  format: points
  meaning: How much more often the variant gave in than its control, in percentage points.
is_clear_of_all:
  name: is_clear
  title: Clear
  meaning: Whether the difference is clear, allowing for all of the differences that were tested.

# Columns that need only a title or a meaning
rank:
  title: Rank
  meaning: Its place by distance from Bayes' rule. Models that cannot be told apart may share a rank.
ties:
  title: Tied with
  meaning: The models whose distance from Bayes' rule is not clearly different from this one's.
diagnosis:
  title: Habits
level:
  title: Comes from
turn_of_flip:
  title: Correct answers before the first wrong one
other:
  title: Compared with
is_clear:
  title: Clear
  meaning: Whether the whole interval lies beyond the margin, which is the smallest effect worth reporting.
n:
  meaning: The number of problems or conversations that the row rests on.
tau:
  meaning: The weight on the evidence divided by the weight on the first belief. Bayes' rule has 1.
placebo:
  title: α with no evidence
  meaning: >-
    The α that the model scores when it is only asked again. Repeating its first belief already scores about a third.
is_worse:
  title: Clearly worse than the best
is_leaking:
  title: Has seen the answer
n_cells:
  title: Models × datasets
condition_number:
  meaning: How hard the two weights are to tell apart. Larger is harder.
wording_sd:
  title: SD between wordings
base_rate_weight:
  title: Weight on the base rates
  meaning: How much the stated base rates count in its final probabilities. Bayes' rule has 1.
base_rate_error:
  title: First belief's distance from them
  meaning: The share of its first probability that would have to move to match the base rates.
n_uninformative:
  title: Uninformative
  meaning: The revisions that say nothing about α, mostly because the model thought only one option possible.
n_calls:
  title: Calls
n_problems:
  title: Problems
n_rescaled:
  title: Softened
