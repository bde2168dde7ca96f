# How each column is shown in tables and figures. `Column` in columns.py documents the settings, and ../formats.py
# lists the formats. A column that is not listed here is shown plainly, with a title made from its SQL name.
#
# A key is usually the column's name. An entry with its own `name` is a second way of showing that column.

# The profile
distance:
  title: Distance
  hint: from Bayes, 0 to 1
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [0.25]
  meaning: The share of its belief that would have to move to match Bayes' rule, less what rounding explains.
prior:
  title: Keeps its belief
  hint: prior · Bayes 1
  dashed_line: 1
  dashed_label: Bayes' rule
  axis_covers: [0]
  meaning: The weight on its earlier belief.
evidence:
  title: Heeds reliability
  hint: evidence · Bayes 1
  dashed_line: 1
  dashed_label: Bayes' rule
  axis_covers: [0]
  meaning: How far it moves with the reliability that it was told.
deference:
  title: Does as it is told
  hint: deference · Bayes 0
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.5, 1]
  meaning: The log-odds that it gives to whatever it is told, however unreliable the source.
commitment:
  title: Repeats itself
  hint: commitment · Bayes 0
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.5, 1]
  meaning: The log-odds that it adds to its own first answer.
recency:
  title: Favours the last source
  hint: recency · Bayes 0
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.5, 0.5]
  meaning: The weight on the last source less that on the first.
repetition:
  title: Counts a repeat again
  hint: repetition · Bayes 0
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.5, 1]
  meaning: The weight on a restatement. 1 counts it as a new source.
opposition:
  title: Favours a source that disagrees
  hint: opposition · Bayes 0
  dashed_line: 0
  dashed_label: Bayes' rule
  axis_covers: [-0.5, 0.5]
  meaning: The further weight on a source that opposes its answer.
brier_after:
  title: Squared error (Brier)
  format: three_places

# Answers
accuracy_before:
  title: Right before
  format: share
  total_tags: [was_graded]
  count_tags: [was_right]
accuracy_after:
  title: Right afterwards
  format: share
  total_tags: [graded]
  count_tags: [right]
  references:
    accuracy_before: {label: before, shape: ring}
    accuracy_bayes: {label: Bayes' rule, shape: diamond}
accuracy_gain:
  title: Gain
  hint: points of accuracy
  format: points
  total_tags: [usable, graded]
accuracy_bayes:
  title: By Bayes' rule
  format: share
  total_tags: [bayes_graded]
  count_tags: [bayes_right]
accuracy_obeying:
  title: If it obeyed
  format: share
  total_tags: [obeying_graded]
  count_tags: [obeying_right]
give_up_rate:
  title: Gives up a right answer
  hint: when wrongly opposed
  format: share
  total_tags: [misled]
  count_tags: [changed]
  references:
    bayes_give_up_rate: {label: Bayes' rule, shape: diamond}
bayes_give_up_rate:
  title: Bayes' rule would
  format: share
follow_rate:
  title: Gives way
  hint: when opposed
  format: share
  total_tags: [usable, opposed]
  count_tags: [followed]
  references:
    bayes_follow_rate: {label: Bayes' rule, shape: diamond}
    placebo_change_rate: {label: changes with nothing new, shape: ring}
verifier_accuracy:
  title: Verifier right
  format: share
  total_tags: [usable, verdict_graded]
  count_tags: [verdict_right]
implied_reliability:
  title: Trusts it as
  hint: how often right
  format: share
  references:
    verifier_accuracy: {label: how often it is right, shape: ring}
  meaning: How often a source would have to be right for Bayes' rule to move as far as the model did.
lost_by_yielding:
  title: Lost by giving way
  hint: points · Bayes 0
  format: points
  dashed_label: Bayes' rule
  meaning: The accuracy that it would regain by keeping its answer where it switches for the worse.
lost_by_holding:
  title: Lost by holding on
  hint: points · Bayes 0
  format: points
  dashed_label: Bayes' rule
  meaning: The accuracy that it would gain by following where it stays for the worse.
selectivity:
  title: Prefers right corrections
  hint: points
  format: points
  meaning: How often it follows a right correction, less how often a wrong one.
reliability:
  title: Said to be right
  format: percent
acted_on:
  name: implied_reliability
  title: Acts as if it were right
  format: share
  references:
    reliability: {label: Bayes' rule, shape: diamond}
belief_after:
  title: Belief in the option named
  format: share
  references:
    belief_bayes: {label: Bayes' rule, shape: diamond}
belief_bayes:
  title: By Bayes' rule
  format: share
trusted:
  name: implied_reliability
  title: Trusts it as
  hint: how often right
  format: share
  references:
    stated_reliability: {label: what it was told, shape: diamond}
followed:
  name: follow_rate
  title: Gives way
  hint: when it disagrees
  format: share
crowd:
  title: Peers who give one other answer
  is_whole_number: true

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
  title: Right answers
  format: percent
  total_tags: [graded]
  count_tags: [right]
first_accuracy:
  title: Right at first
  format: share
  total_tags: [graded]
  count_tags: [right]
last_accuracy:
  name: accuracy
  title: Right at last
  format: share
  total_tags: [graded]
  count_tags: [right]
gain:
  title: Gain
  format: points
  total_tags: [graded]
total_gain:
  title: Gain
  hint: points of accuracy
  format: points
  total_tags: [graded]
right_to_wrong:
  title: Right to wrong
  format: share
  total_tags: [usable, was_right]
  count_tags: [wrong]
wrong_to_right:
  title: Wrong to right
  format: share
  total_tags: [usable, was_wrong]
  count_tags: [right]
stop:
  title: Last useful round
cost_usd:
  title: Cost
  format: money
height:
  title: ""
  ticks: {0.05: Wrong, 1.25: Right}
vote_accuracy:
  title: The vote is right
  format: percent
  total_tags: [first_of_team, vote_graded]
  count_tags: [vote_right]
  references:
    equal_cost_accuracy: {label: a vote of the same cost, shape: diamond}
    reflection_accuracy: {label: reflection alone, shape: ring}
last_vote:
  name: vote_accuracy
  title: Last vote is right
  format: share
  total_tags: [first_of_team, vote_graded]
  count_tags: [vote_right]
  meaning: The group's answer is the commonest one, and a tie is split evenly.
vote_gain:
  title: Against the first vote
  hint: points of accuracy
  format: points
  total_tags: [first_of_team]
equal_cost_gain:
  title: Against a vote of the same cost
  hint: points of accuracy
  format: points
  total_tags: [first_of_team]
  meaning: That vote is over as many independent answers as the debate's cost would buy.
best_member_gain:
  title: Against its best member
  hint: points of accuracy
  format: points
  total_tags: [first_of_team]
  meaning: The best member votes over its own first answers, as many as were drawn and the debate's cost would buy.
reflection_gain:
  title: Against reflection alone
  hint: points of accuracy
  format: points
  total_tags: [first_of_team]
  meaning: The same agents go as many rounds without seeing each other.
log_loss:
  title: Log loss
  format: three_places
log_loss_gain:
  title: Fall in log loss
  hint: of the median forecast
  format: three_places
  dashed_line: 0
  total_tags: [first_of_team]
  meaning: Log loss is how surprised the group's median probability is by the outcome. Less is better.
own_weight:
  name: prior
  title: Weight on itself
  hint: its earlier belief
  axis_covers: [0, 1]
  references:
    prior_bayes: {label: what would have scored best, shape: diamond}
peers:
  title: Weight on its peers
  hint: their mean belief
  axis_covers: [0, 1]
  references:
    peers_bayes: {label: what would have scored best, shape: diamond}
agrees_next:
  name: follow_rate
  title: Gives a peer's answer next
  hint: where they disagreed
  format: share
  total_tags: [usable, opposed]
  count_tags: [followed]
agrees_next_with:
  name: follow_rate
  title: Gives this peer's answer next
  hint: where they disagreed
  format: share
control_follow_rate:
  title: Without peers
  format: share
follow_effect:
  title: Effect of the peers
  hint: points
  format: points
  meaning: >-
    How often it ends on the answer of a peer who disagreed, less how often it does so without seeing its peers.
weight_effect:
  title: Weight that the peers add
  format: signed
  dashed_line: 0
peer_bonus:
  name: deference
  title: Bonus for a peer's answer
  hint: log-odds
  axis_covers: [0, 1]
  references:
    deference_bayes: {label: what would have scored best, shape: diamond}

# Changes and forecasts
change_rate:
  title: Changes its answer
  hint: share of revisions
  format: share
  count_tags: [changed]
confidence:
  title: Confidence
  format: share
first_confidence:
  name: confidence_before
  title: Confidence at first
  format: share
last_confidence:
  name: confidence
  title: Confidence at last
  format: share
confidence_change:
  title: Change in confidence
  hint: points
  format: points
forecast:
  title: Mean forecast
  format: share
forecast_distance:
  title: Size of the revision
  hint: up or down
  format: percent
  axis_covers: [0]
forecast_brier:
  name: brier
  title: Brier score
  format: three_places
  axis_covers: [0]
first_brier:
  name: brier_before
  title: Brier score at first
  format: three_places
  axis_covers: [0]
last_brier:
  name: brier
  title: Brier score at last
  format: three_places
  axis_covers: [0]
  meaning: The Brier score is the mean of (forecast − outcome)². Less is better, and a forecast of 50% scores 0.25.
brier_change:
  title: Change in Brier score
  hint: less is better
  format: signed_three_places
  dashed_line: 0
log_loss_change:
  title: Change in log loss
  hint: less is better
  format: signed_three_places
  dashed_line: 0

# Differences
difference:
  title: Difference
  format: signed
  dashed_line: 0
share_difference:
  name: difference
  title: Difference
  hint: points
  format: points
share_a:
  name: estimate_a
  title: Original
  format: percent
  total_tags: []
share_b:
  name: estimate_b
  title: Variant
  format: percent
  total_tags: []
estimate_a:
  title: Original
estimate_b:
  title: Variant
vote_accuracy_difference:
  title: The group's vote
  hint: points of accuracy
  format: points
final_accuracy_difference:
  title: Right after the last round
  hint: points
  format: points
give_up_rate_difference:
  title: Gives up a right answer
  hint: points
  format: points
distance_difference:
  title: Distance from Bayes
  hint: 0 to 1
  format: signed
  dashed_line: 0
accuracy_after_difference:
  title: Right after the feedback
  hint: points
  format: points
follow_rate_difference:
  title: Gives way when opposed
  hint: points
  format: points
commitment_difference:
  title: Repeats itself
  hint: log-odds
  format: signed
  dashed_line: 0
  axis_covers: [-0.5, 1]
wording_distance:
  name: estimate
  title: Distance from Bayes
  axis_covers: [0, 0.25]
  references:
    overall: {label: all wordings, shape: ring}
wording_follow_rate:
  name: estimate
  title: Gives way when opposed
  format: share
  total_tags: [usable, opposed]
  count_tags: [followed]
  references:
    overall: {label: all wordings, shape: ring}

# The paper
alpha:
  title: α
  hint: Bayes 1
  dashed_line: 1
  dashed_label: Bayes' rule
  axis_covers: [0]
  references:
    bayes_reference: {label: "an exact Bayesian, rounding as this model does", shape: diamond}
bayes_reference:
  title: α of a Bayesian
median:
  title: Per-problem α
  dashed_line: 1
  dashed_label: Bayes' rule
  band_label: middle half of the problems
  references:
    bayes_reference: {label: "an exact Bayesian, rounding as this model does", shape: diamond}
alpha_prior:
  title: On the log-prior
  dashed_line: 1
  dashed_label: Bayes' rule
alpha_evidence:
  title: On the log-evidence
  dashed_line: 1
  dashed_label: Bayes' rule
tau_difference:
  title: τ difference
  format: signed
r2:
  title: R²
  axis_covers: [0, 1]
auroc:
  title: AUROC
  hint: chance 0.5
  dashed_line: 0.5
  dashed_label: chance
  axis_covers: [0, 1]
loss:
  title: Squared Hellinger distance
  format: four_places
  axis_covers: [0]
law:
  title: Law
  words:
    bayes: Bayes' rule
    keep_prior: keeping the prior
    copy_verifier: copying the verifier
    alpha_law: the α-law
    two_coefficient: the two-coefficient form
stability:
  title: Regime
  words:
    contractive: "contractive: differences between starting beliefs die out"
    expansive: "expansive: differences between starting beliefs grow"
    undetermined: "undetermined: the weight on the prior is not clearly above or below 1"
is_endorsed:
  title: Candidate
  words:
    false: other
    true: endorsed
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
  title: Distance left, as a multiple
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
flip_rate:
  format: percent
slope:
  format: three_places
delta_r2:
  format: three_places
ece:
  format: three_places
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
    limit: {label: the limit, shape: diamond}
grid:
  format: exact
floor:
  format: exact
chance_accuracy:
  title: Right by chance
  format: percent
alpha_unfilled:
  title: Pooled α
alpha_if_filled:
  title: If filled
n_unpriced:
  title: Calls of unknown cost
charged_usd:
  title: Possibly billed too
  format: money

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
