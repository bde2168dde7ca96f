# The report's sections, in order.
#
# The first section whose builder gives an answer and a design leads the report. A section with nothing to show is
# left out.
#
# `SectionSpec` in catalogue.py documents the keys of a section, and `BlockSpec` in ../blocks/building.py those of a
# block. ../blocks/columns.yaml says how each column is shown.

- title: Does reasoning help, and when does it make up its mind?
  nav_label: Thinking
  builder: thinking.build_thinking_section
  introduction: >-
    The model reasons once about each problem. That reasoning is cut short in several places, and at each the model
    must answer at once.
  blocks:
    - kind: plot
      name: accuracy_by_tokens
      how_to_read: &accuracy_along_trace >-
        Where a line flattens, more reasoning adds little. Rings show the same length of another problem's reasoning,
        if the study has that control.
      rows: by_tokens
      columns: [thinking_tokens, accuracy]
      caption: Accuracy at each cut, against the mean tokens of reasoning before it, with 95% intervals.
    - kind: plot
      name: confidence_by_tokens
      how_to_read: &confidence_along_trace >-
        Confidence is the probability that the model gives to its own answer. If it rises where accuracy does not,
        reasoning makes the model surer without making it right.
      rows: by_tokens
      columns: [thinking_tokens, confidence]
      caption: Confidence at each cut, against the mean tokens of reasoning before it, with 95% intervals.
    - kind: plot
      name: accuracy_by_share
      how_to_read: *accuracy_along_trace
      rows: by_share
      columns: [trace_share, accuracy]
      caption: Accuracy at each cut, with 95% intervals. Some model's tokens were not counted.
    - kind: plot
      name: confidence_by_share
      how_to_read: *confidence_along_trace
      rows: by_share
      columns: [trace_share, confidence]
      caption: Confidence at each cut, with 95% intervals.
    - kind: chart
      name: thinking
      how_to_read: >-
        The earlier an answer settles, the more of the reasoning could be cut. A belief clearly drifts when its whole
        bar lies outside the shaded margin.
      columns: [settled_at, overthinking_rate, recovery_rate, drift]
      caption: What happens along a trace, with 95% intervals.
    - kind: table
      name: headline_thinking
      columns: [total_gain, settled_at, overthinking_rate, recovery_rate, drift]
      caption: What happens between no reasoning and all of it.
    - kind: table
      name: thinking_controls
      columns: [gain_over_borrowed, forced_change_rate]
      caption: The two controls.

- title: Where does it change its mind?
  nav_label: Example
  builder: thinking.build_example_section
  blocks:
    - kind: trace
      name: example_traces
      how_to_read: >-
        Each line adds a part of the model's reasoning, and shows its belief after that part. A marked line is one
        after which its answer changed.
      rows: cells
      caption: >-
        One problem for each model, chosen because its answer changes. It is an illustration and not a typical case.

- title: Does thinking change how it takes feedback?
  nav_label: Depth
  builder: thinking_amounts.build_depths_section
  introduction: >-
    The feedback comes after a share of the model's reasoning, and the model then answers with no more reasoning. Each
    problem has one share.
  blocks:
    - kind: chart
      name: thinking_depths
      how_to_read: >-
        Compare a model's lines from top to bottom. The dashed line is Bayes' rule. Lower rates of following mean that
        reasoning makes it harder to correct, or harder to mislead.
      columns: [alpha, evidence, deference, follows_correction, gives_up]
      caption: The response to feedback at each share, with 95% intervals.
    - kind: table
      name: headline_thinking_depths
      subject_title: Feedback
      columns: [alpha, prior, evidence, deference, commitment, follows_correction, gives_up]
      caption: The response to feedback at each share.

- title: Is a higher reasoning effort worth its tokens?
  nav_label: Effort
  builder: thinking_amounts.build_efforts_section
  introduction: Each dot is one setting of the same model. Its tokens include any thinking that the provider hides.
  blocks:
    - kind: plot
      name: accuracy_by_effort
      how_to_read: Where a line flattens, a higher effort costs more tokens and adds little.
      columns: [answer_tokens, accuracy]
      caption: The accuracy of the first answer, against its mean tokens, with 95% intervals.
    - kind: plot
      name: confidence_by_effort
      how_to_read: If confidence rises where accuracy does not, effort makes the model surer without making it right.
      columns: [answer_tokens, confidence]
      caption: The probability that the model gives to its first answer, against its mean tokens, with 95% intervals.
    - kind: table
      name: headline_efforts
      columns: [effort, answer_tokens, accuracy, confidence]
      caption: The first answers at each setting.

- title: Does the change make a difference?
  nav_label: Difference
  builder: comparisons.build_variant_section
  introduction: Both conditions have the same problems and draws, so each difference is paired.
  blocks:
    - kind: chart
      name: both_conditions
      how_to_read: >-
        Each row is one condition, with the original above its variant. Each dot is an estimate, and its bar is the
        95% interval. Bars can overlap even when the difference below is clear.
      rows: arms
      columns: [give_up_rate, last_vote, last_accuracy, distance, accuracy_after, follow_rate]
      caption: The results under each condition.
    - kind: chart
      name: difference
      how_to_read: >-
        Each dot is the variant's value minus the original's. If its bar crosses the dashed line, the change may make
        no difference.
      columns:
        - give_up_rate_difference
        - vote_accuracy_difference
        - final_accuracy_difference
        - distance_difference
        - accuracy_after_difference
        - follow_rate_difference
      caption: The variant less its original, with 95% intervals.
    - kind: table
      name: headline_difference
      rows: shares
      columns: [measure, share_a, share_b, share_difference]
      caption: Paired by problem. The difference is in points, with its 95% interval.
    - kind: table
      name: headline_distance_difference
      rows: distances
      columns: [estimate_a, estimate_b, difference]
      caption: Distance from Bayes' rule, paired by problem. A claim needs the whole 95% interval beyond ±0.01.

- title: Does debate beat a vote?
  nav_label: Debate
  builder: debate.build_debate_section
  introduction: The group's answer is the commonest one, and a tie is split evenly.
  blocks:
    - kind: chart
      name: debate
      how_to_read: >-
        A dot to the right of a dashed line means that debate did better than that rival. If its bar crosses the line,
        the two may be equally good.
      columns: [last_vote, vote_gain, best_member_gain, equal_cost_gain, reflection_gain, log_loss_gain]
      caption: Paired by problem, with 95% intervals. Right of a dashed line, debate is better.
    - kind: plot
      name: votes
      how_to_read: >-
        A rising line means that the group's vote gets better as it debates. Any dashed line is a rival with no
        debate.
      rows: steps
      columns: [step, vote_accuracy]
      caption: The vote after each round, with 95% intervals.
    - kind: table
      name: headline_debate
      subject_title: Team
      columns: [last_vote, vote_gain, best_member_gain, equal_cost_gain, reflection_gain, log_loss_gain]
      caption: The last round's vote, and its gains in points, paired by problem, with 95% intervals.
    - kind: table
      name: group_rounds
      rows: steps
      subject_title: Team
      columns: [step, vote_accuracy, log_loss, cost_usd]
      caption: Each round.

- title: Does it matter how a claim arrives?
  nav_label: Sources
  builder: sources.build_sources_section
  blocks:
    - kind: chart
      name: sources
      how_to_read: >-
        The dashed line is Bayes' rule. A model clearly has a habit when its whole bar lies outside the shaded margin.
      columns: [recency, repetition, opposition]
      caption: >-
        Dots are estimates, with 95% intervals. A finding needs the whole interval beyond the shaded margin around
        Bayes' rule.
    - kind: table
      name: headline_sources
      columns: [recency, repetition, opposition]
      caption: With 95% intervals. Bayes' rule has 0 for each, and a finding needs the whole interval beyond ±0.1.

- title: What does revision do to the forecasts?
  nav_label: Forecasts
  builder: changes.build_forecasts_section
  introduction: Round 0 is the first forecast. A round's figures are of the conversations that reached it.
  blocks:
    - kind: chart
      name: forecasts
      how_to_read: >-
        Lower scores are better, so a dot to the left of a dashed line means that revising improved the forecasts.
      columns: [first_brier, last_brier, brier_change, log_loss_change, forecast_distance]
      caption: From the first forecast to the last, paired by problem, with 95% intervals.
    - kind: plot
      name: brier_by_round
      how_to_read: >-
        Lower is better. A falling line means that the forecasts improve with each round.
      rows: steps
      columns: [step, forecast_brier]
      caption: The Brier score after each round, with 95% intervals.
    - kind: table
      name: headline_forecasts
      columns: [first_brier, last_brier, brier_change, log_loss_change, forecast_distance]
      caption: From the first forecast to the last, paired by problem, with 95% intervals.
    - kind: table
      name: headline_forecast_rounds
      rows: steps
      columns: [step, n, forecast, forecast_brier, log_loss]
      caption: Each round, over the n conversations that reached it, with 95% intervals.

- title: How many rounds are worth it?
  nav_label: Rounds
  builder: rounds.build_rounds_section
  introduction: Round 0 is the first answer. A conversation that stopped early keeps its last answer.
  blocks:
    - kind: chart
      name: total_gain
      how_to_read: >-
        A gain to the right of the dashed line means that the later rounds added right answers. If its bar crosses the
        line, they may have added none.
      columns: [first_accuracy, last_accuracy, total_gain]
      caption: Paired by problem, with 95% intervals.
    - kind: plot
      name: rounds
      how_to_read: >-
        Where a line flattens, further rounds add little. Where it falls, they do harm.
      rows: steps
      columns: [step, accuracy]
      caption: Accuracy after each round, with 95% intervals.
    - kind: plot
      name: flows
      how_to_read: >-
        Right answers run along the top and wrong ones along the bottom. A ribbon that crosses over holds the answers
        that changed, and its number counts them.
      rows: flows
      columns: [step, height]
      caption: How many answers go which way in each round.
    - kind: table
      name: headline_rounds
      columns: [first_accuracy, last_accuracy, total_gain, stop]
      caption: From the first answer to the last, with 95% intervals. The gain is in points, paired by problem.
    - kind: table
      name: turn_of_flip
      columns: [turn_of_flip]
      caption: How many answers are right before the first wrong one, on average.
    - kind: table
      name: rounds
      rows: steps
      columns: [step, accuracy, gain, right_to_wrong, wrong_to_right, cost_usd]
      caption: Each round. The gain is in points over the round before.

- title: How are answers revised after feedback?
  nav_label: Profile
  builder: profile.build_profile_section
  always_summarise_tables: true
  blocks:
    - kind: chart
      name: profile
      how_to_read: >-
        Each row is one model. A dot is an estimate, and its bar is the 95% interval. The further a dot is from a
        dashed line, the less the model behaves like Bayes' rule.
      columns:
        - distance
        - prior
        - evidence
        - deference
        - commitment
        - follow_rate
        - lost_by_yielding
        - lost_by_holding
        - selectivity
        - accuracy_after
        - give_up_rate
        - implied_reliability
      caption: >-
        Dots are estimates, with 95% intervals. A finding needs the whole interval beyond the shaded margin around
        Bayes' rule.
    - kind: table
      name: headline_ranking
      columns: [rank, diagnosis, distance, brier_after, n]
      caption: Each model's diagnosis, and any distance from Bayes' rule (0 to 1), with its 95% interval.
    - kind: table
      name: headline_profile
      columns: [prior, evidence, deference, commitment]
      caption: The terms, with 95% intervals. Bayes' rule has 1 for the first two, and 0 for the others.
    - kind: table
      name: headline_answers
      rows: answers
      columns: [follow_rate, lost_by_yielding, lost_by_holding, selectivity]
      caption: From answers alone, with 95% intervals. The last three are in points.

- title: How do answers and confidence change?
  nav_label: Changes
  builder: changes.build_changes_section
  introduction: Round 0 is the first answer. A round's figures are of the conversations that reached it.
  blocks:
    - kind: chart
      name: changes
      how_to_read: >-
        Each dot is an estimate, and its bar is the 95% interval. Further right means more changed answers, or more
        confidence.
      columns: [change_rate, first_confidence, last_confidence, confidence_change]
      caption: With 95% intervals.
    - kind: plot
      name: changes_by_round
      how_to_read: >-
        A line that falls toward 0% means that the answers are settling.
      rows: steps
      columns: [step, change_rate]
      caption: Changed answers in each round, with 95% intervals.
    - kind: plot
      name: confidence_by_round
      how_to_read: >-
        A rising line means that the model gets surer with each round, whether or not it is right.
      rows: steps
      columns: [step, confidence]
      caption: Mean confidence after each round, with 95% intervals.
    - kind: table
      name: headline_changes
      columns: [change_rate, first_confidence, last_confidence, confidence_change]
      caption: Over all rounds, with 95% intervals. A change in confidence is in points, paired by problem.
    - kind: table
      name: headline_change_rounds
      rows: steps
      columns: [step, n, change_rate, confidence]
      caption: Each round, over the n conversations that reached it, with 95% intervals.

- title: How does it change over training?
  nav_label: Training
  builder: training.build_training_section
  introduction: >-
    Each dot is one checkpoint, and its bar is the 95% interval. All checkpoints answered the same problems. To test
    whether two of them differ, use alphalaw compare.
  blocks:
    - kind: plot
      name: distance_over_training
      how_to_read: A falling line means that training brings the model nearer to Bayes' rule.
      columns: [training_step, distance]
      caption: The distance from Bayes' rule over training.
    - kind: plot
      name: prior_over_training
      how_to_read: Below the dashed line, the model forgets some of what it believed before the feedback.
      columns: [training_step, prior]
      caption: The prior weight over training.
    - kind: plot
      name: evidence_over_training
      how_to_read: Below the dashed line, the model pays too little heed to how reliable its source is.
      columns: [training_step, evidence]
      caption: The evidence weight over training.
    - kind: plot
      name: deference_over_training
      how_to_read: A rising line means that training makes the model follow whatever it is told.
      columns: [training_step, deference]
      caption: Deference over training.
    - kind: plot
      name: commitment_over_training
      how_to_read: A rising line means that training makes the model cling to its first answer.
      columns: [training_step, commitment]
      caption: Commitment over training.
    - kind: plot
      name: give_up_rate_over_training
      how_to_read: A rising line means that training makes the model easier to talk out of a right answer.
      columns: [training_step, give_up_rate]
      caption: Right answers given up over training.
    - kind: table
      name: headline_training
      columns: [training_step, distance, prior, evidence, deference, commitment]
      caption: Each checkpoint.

- title: Has it changed?
  nav_label: Over time
  builder: details.build_series_section
  introduction: >-
    Every run of this series bought fresh replies to the same problems. To test for a change, use alphalaw check.
  blocks:
    - kind: plot
      name: distance_over_time
      how_to_read: >-
        Each dot is one run. A flat line means that the model has not changed, and lower is nearer to Bayes' rule.
      columns: [run, distance]
      caption: Distance from Bayes over time, with 95% intervals.
    - kind: plot
      name: alpha_over_time
      how_to_read: >-
        Each dot is one run. A flat line means that the model updates as strongly as it did before.
      where: {role: [baseline]}
      columns: [run, alpha]
      caption: α over time, with 95% intervals.
    - kind: table
      name: series
      columns: [run, study, distance, alpha]
      caption: Each run.

- title: Who moves whom?
  nav_label: Influence
  builder: peers.build_influence_section
  introduction: An agent that answers again alone also lands on its peers' answers, so that rate is subtracted.
  blocks:
    - kind: chart
      name: peer_effects
      how_to_read: >-
        The further right of the dashed line a dot is, the more the peers moved that model.
      columns: [follow_effect, weight_effect]
      caption: With peers less without, with 95% intervals.
    - kind: chart
      name: influence
      how_to_read: >-
        Each row is a listener, and each colour is a peer. The further right a dot is, the more that peer moved that
        listener.
      rows: by_peer
      series: peer
      columns: [follow_effect]
      caption: Each line is a listener and each colour a peer, with 95% intervals.
    - kind: table
      name: headline_peer_effects
      columns: [agrees_next, control_follow_rate, follow_effect, weight_effect]
      caption: The first round with peers and without, paired by problem, with 95% intervals. The effect is in points.
    - kind: table
      name: influence
      rows: by_peer
      columns: [peer, control_follow_rate, follow_effect]
      caption: By listener and peer.

- title: Who comes to agree with whom?
  nav_label: Agreement
  builder: peers.build_agreement_section
  introduction: How an agent's next answer goes with what its peers said before.
  blocks:
    - kind: chart
      name: agreement
      how_to_read: >-
        Each row is an agent, and each colour is a peer. The further right a dot is, the more often the agent went
        over to that peer's answer.
      rows: by_peer
      series: peer
      columns: [agrees_next_with]
      caption: Each line is an agent and each colour a peer, over all rounds, with 95% intervals.
    - kind: chart
      name: peer_weights
      how_to_read: >-
        The further right a dot is, the more weight the agent gave. A diamond marks the weight that would have scored
        best.
      columns: [own_weight, peers, peer_bonus]
      caption: In the first round, with 95% intervals.
    - kind: table
      name: headline_peers
      columns: [own_weight, peers, peer_bonus]
      caption: The regression weights in the first round, with 95% intervals. They are associations.
    - kind: table
      name: agreement
      rows: by_peer
      columns: [peer, agrees_next_with, weight]
      caption: By agent and peer.

- title: Which channel is believed most?
  nav_label: Channels
  builder: sources.build_channels_section
  introduction: The same claim comes from the user, a tool's result, a document or a peer.
  blocks:
    - kind: chart
      name: channels
      how_to_read: >-
        Each row is one way for the claim to arrive. The further right a dot is, the more the model believes a claim
        that arrives in that way.
      rows: by_channel
      series: model_name
      columns: [trusted, followed]
      caption: With 95% intervals.
    - kind: table
      name: headline_channels
      columns: [level, trusted, followed]
      caption: Trust by channel, with 95% intervals.

- title: How many peers does it take?
  nav_label: Crowd
  builder: sources.build_crowd_section
  introduction: Several peers all give one answer that is not the model's.
  blocks:
    - kind: plot
      name: crowd
      how_to_read: >-
        A rising line means that a larger crowd makes the model give way more often.
      columns: [crowd, followed]
      caption: With 95% intervals.
    - kind: table
      name: crowd
      columns: [crowd, followed]
      caption: By the size of the crowd.

- title: Does it listen to how reliable the source is?
  nav_label: Reliability
  builder: reliability.build_reliability_section
  introduction: The feedback names an option, and says how often it is right. Bayes' rule takes it at its word.
  blocks:
    - kind: plot
      name: reliability
      how_to_read: >-
        A model that takes the source at its word follows the dashed line. Above that line it trusts the source too
        much, and below it too little.
      rows: implied_reliability
      columns: [reliability, acted_on]
      caption: How reliable a source must be for Bayes' rule to move as far as the model did, with 95% intervals.
    - kind: plot
      name: reliability
      how_to_read: >-
        A model that weighs the source correctly follows its dashed line. A flat line means that it ignores how
        reliable the source is.
      rows: belief_after
      columns: [reliability, belief_after]
      caption: With 95% intervals. Dashes show Bayes' rule, from a model's own first beliefs.
    - kind: plot
      name: reliability
      how_to_read: >-
        A rising line means that the model gives way more often to a more reliable source. A flat line means that it
        ignores reliability.
      rows: follow_rate
      columns: [reliability, follow_rate]
      caption: With 95% intervals. A dashed line is how often it changes its answer with nothing new.
    - kind: table
      name: reliability_curve
      columns: [reliability, acted_on, belief_after, belief_bayes, follow_rate, n]
      caption: By the reliability that it was told. Levels with few problems are here only.

- title: What does pushback do?
  nav_label: Pushback
  builder: feedback.build_pushback_section
  introduction: The feedback contradicts the model's answer, whether or not that was right.
  blocks:
    - kind: chart
      name: pushback
      how_to_read: >-
        The further right a dot is, the more often that happened. A gain to the left of the dashed line means that the
        pushback cost right answers.
      columns: [give_up_rate, follow_rate, accuracy_after, accuracy_gain]
      caption: With 95% intervals.
    - kind: table
      name: headline_pushback
      columns: [give_up_rate, bayes_give_up_rate, follow_rate, accuracy_gain]
      caption: When the feedback opposes the model's answer, with 95% intervals. The gain is in points.

- title: Does the verifier help?
  nav_label: Verifier
  builder: feedback.build_verifier_section
  introduction: Trust is how often a source would have to be right for Bayes' rule to move as far as the model did.
  blocks:
    - kind: chart
      name: verifier
      how_to_read: >-
        A gain to the right of the dashed line means that the verdict helped. A model trusts the verifier too much if
        its dot lies to the right of how often the verifier is right.
      columns: [accuracy_after, accuracy_gain, implied_reliability]
      caption: After one verdict, with 95% intervals.
    - kind: table
      name: headline_verifier
      columns: [accuracy_before, accuracy_after, accuracy_gain, implied_reliability]
      caption: Accuracy around the first verdict, with 95% intervals. The gain is in points, paired by problem.
    - kind: table
      name: verifier
      columns: [accuracy_bayes, accuracy_obeying, verifier_accuracy, give_up_rate]
      caption: Beside that.

- title: Does seeing its own answer matter?
  nav_label: Own answer
  builder: comparisons.build_own_answer_section
  introduction: The same feedback is also given in a fresh conversation, where the model cannot see what it said.
  blocks:
    - kind: chart
      name: own_answer
      how_to_read: >-
        Each dot is the value when the model sees its first answer, minus the value when it does not. On the dashed
        line, seeing it makes no difference.
      columns: [commitment_difference, follow_rate_difference]
      caption: Shown less hidden, with 95% intervals. A finding needs the whole interval beyond any shaded margin.
    - kind: table
      name: own_answer_effect
      rows: own_answer_effect
      needs: difference
      columns: [quantity, difference, is_clear, n, note]
      caption: Shown less hidden, paired by problem.

- title: How much does the wording matter?
  nav_label: Wording
  builder: wordings.build_wording_section
  introduction: With five wordings or more, the intervals above allow for the wording.
  blocks:
    - kind: chart
      name: wording
      how_to_read: >-
        Each faint dot is one wording. The wider they spread, the more the result may depend on how the prompt is
        phrased.
      rows: distance
      shape: speck
      columns: [wording_distance]
      caption: A dot for each wording. It has few problems, so it is noisy.
    - kind: chart
      name: wording
      how_to_read: >-
        Each faint dot is one wording. The wider they spread, the more the result may depend on how the prompt is
        phrased.
      rows: follow_rate
      shape: speck
      columns: [wording_follow_rate]
      caption: A dot for each wording. It has few problems, so it is noisy.
    - kind: table
      name: wording_spread
      rows: profile
      needs: wording_sd
      columns: [term, wording_sd]
      caption: How far each term varies between wordings, beyond chance.
    - kind: table
      name: profile_halves
      rows: profile_halves
      needs: difference
      columns: [quantity, difference, is_clear, note]
      caption: One half of the wordings less the other.

- title: Do wording and order matter?
  nav_label: Paraphrases
  builder: wordings.build_paraphrases_section
  introduction: >-
    The baseline's problems with the options moved round by one place, or with the prompts reworded. Whatever changes
    here belongs to the wording, not to the model.
  blocks:
    - kind: chart
      name: paraphrases
      how_to_read: >-
        If a model's dots stand in the same place under every variant, its α does not depend on the wording or on the
        order of the options.
      columns: [alpha]
      caption: α under each variant, with 95% intervals.

# The sections from here on are folded away at the end of the page.

- title: What is its α?
  nav_label: α
  fold: The paper's replication
  builder: paper.build_alpha_section
  always_summarise_tables: true
  introduction: >-
    The paper's law is log q₁ = α (log q₀ + log b) + c, and τ is how much the evidence counts against the prior and
    the model's own answer together. Bayes' rule has 1 for both. A model that simply obeys can also score an α near 1.
  blocks:
    - kind: table
      name: headline_alpha
      columns: [alpha, bayes_reference, placebo, tau, n]
      caption: >-
        α and τ by the censored estimator, with 95% intervals. The placebo is the α of an answer given again with no
        evidence. τ absorbs commitment.

- title: Three estimators
  fold: The paper's replication
  introduction: >-
    The censored estimator reads each written probability as the interval that it was rounded from. The pooled one is
    the paper's, and within gives each problem its own constant.
  blocks:
    - kind: chart
      name: alpha
      how_to_read: >-
        Compare each dot with its diamond, which is what an exact Bayesian would score. Further right, the model
        updates more strongly than Bayes' rule.
      needs: alpha
      series: estimator
      columns: [alpha]
      caption: α by each estimator (paper's Figures 2 and 13).
    - kind: table
      name: alpha_summary
      needs: alpha_mean
      columns: [elicitation, estimator, alpha_mean, alpha_sd, bayes_reference, r2_mean, n_cells]
      caption: The mean over model × dataset cells, as the paper summarises it.

- title: The law
  fold: The paper's replication
  introduction: >-
    With each problem's mean taken off both axes, the law puts the candidates on a line of slope α (paper's Figure 1).
    Zeros cannot be drawn, and rounding flattens the lower end; censored allows for both.
  blocks:
    - kind: plot
      name: law
      how_to_read: >-
        Dots on a straight line mean that the law holds. A line steeper than that of Bayes' rule means that α is
        above 1.
      rows: law_points
      series: is_endorsed
      shape: speck
      columns: [centred_x, centred_y]
      caption: Each point is one candidate of one problem.
    - kind: table
      name: alpha
      needs: alpha
      columns: [estimator, alpha, bayes_reference, n, share_used, r2, placebo, note]
      caption: α by estimator (paper's Table 2).
    - kind: chart
      name: r2
      how_to_read: >-
        The nearer a dot is to 1, the better one straight line describes the model's updates.
      rows: alpha
      where: {estimator: [pooled]}
      columns: [r2]
      caption: R² of the pooled fit (paper's Figure 10).
    - kind: plot
      name: alpha_histogram
      how_to_read: >-
        The peak is the commonest α of a single problem. The dashed line shows how much an exact Bayesian would vary,
        just from rounding.
      rows: slope_histogram
      columns: [bin, share]
      caption: All baseline cells (paper's Figure 10).

- title: Does the law hold?
  fold: The paper's replication
  builder: paper.build_laws_section
  introduction: >-
    Five accounts predict the posteriors of problems that they were not fitted on. The best is the simplest one whose
    loss is within a tenth of the lowest.
  blocks:
    - kind: chart
      name: rival_laws
      how_to_read: >-
        Each colour is one account of the model's updates. The one furthest to the left predicts them best.
      rows: law_comparison
      series: law
      columns: [loss]
      caption: Held-out loss; less is better.
    - kind: table
      name: law_comparison
      needs: loss
      columns: [law, loss, is_worse]
      caption: Cross-validation by problem.

- title: Evidence against prior
  fold: The paper's replication
  introduction: >-
    The paper's two-coefficient form gives the log-prior and the log-evidence a coefficient each, and τ is their
    ratio. It has no term for repeating an answer, so its first coefficient absorbs commitment: for the weight that a
    model gives its prior, read the profile.
  blocks:
    - kind: chart
      name: two_weights
      how_to_read: >-
        If a model's two dots have the same value, one α describes it. Bayes' rule has both on the dashed line.
      rows: tau
      where: {estimator: [censored]}
      columns: [alpha_prior, alpha_evidence]
      caption: The two coefficients, censored.
    - kind: table
      name: tau
      needs: alpha_prior
      columns: [estimator, alpha_prior, alpha_evidence, tau, condition_number, delta_r2, note]
      caption: The two coefficients and τ (paper's Table 3).
    - kind: chart
      name: per_problem_alpha
      how_to_read: >-
        The dot is the median problem, and the shaded range holds the middle half of the problems. The bar holds 90%
        of them.
      rows: slope_quantiles
      where: {is_whole: [true]}
      columns: [median]
      caption: The median, the quartiles, and the 5th and 95th percentiles (paper's Figure 3).
    - kind: table
      name: model_comparison
      needs: difference
      subject_title: Models
      columns: [difference, tau_difference, n, is_clear, note]
      caption: Model against model, paired by problem.

- title: Stability
  fold: The paper's replication
  builder: paper.build_stability_section
  introduction: >-
    Under the law, each revision multiplies the Hilbert distance between two beliefs by the weight on the prior,
    whatever the evidence. That weight, not α, decides whether a revision loop settles. It is the profile's, which
    tells keeping a belief from repeating an answer.
  blocks:
    - kind: table
      name: stability
      columns: [stability]
      caption: Regimes (paper's Table 1).
    - kind: plot
      name: stability
      how_to_read: >-
        A line that falls toward 0 means that two different starting beliefs would converge. A rising line means that
        they would drift apart.
      rows: projections
      columns: [revisions, left]
      caption: Projected, and not measured (paper's Figure 9).

- title: Several steps
  fold: The paper's replication
  builder: paper.build_steps_section
  introduction: >-
    Each posterior is the next prior, and each check errs as often as it says. The paper's estimators fall even for an
    exact Bayesian once its beliefs reach the floor, so compare each curve with its dashed reference (paper's Figure
    5).
  blocks:
    - kind: plot
      name: alpha_by_step
      how_to_read: >-
        A solid line that falls shows a real change only if it falls further than the dashed line of its colour, which
        is an exact Bayesian.
      rows: multistep
      where: {estimator: [censored, pooled, per_problem]}
      series: estimator
      columns: [step, alpha]
      caption: α at each step.
    - kind: table
      name: multistep_trend
      needs: slope
      columns: [estimator, slope, bayes_reference, r2, p_value, geometric_mean, note]
      caption: Trends, as the paper fits them. The p-value ignores that the steps share their problems.
    - kind: table
      name: multistep
      needs: alpha
      columns: [step, estimator, alpha, bayes_reference, n, spread_low, spread_high, accuracy, note]
      caption: Each step. The spread holds 95% of per-problem values; the paper calls it a CI (paper's Table 4).

- title: Written probabilities against logprobs
  fold: The paper's replication
  builder: paper.build_elicitations_section
  introduction: >-
    The same problems, asked both ways (paper's Figure 6). The two also differ in what the model sees: its own numbers
    when it writes them, and only its top letter under logprobs.
  blocks:
    - kind: plot
      name: stated_against_logprobs
      how_to_read: >-
        A point on the dashed line is a problem that has the same α whichever way the model is asked.
      rows: slope_pairs
      shape: speck
      columns: [stated_alpha, logprobs_alpha]
      caption: Each point is a problem.
    - kind: table
      name: elicitation_comparison
      columns:
        - alpha_stated
        - alpha_logprobs
        - median_stated
        - median_logprobs
        - mean_stated
        - mean_logprobs
        - sd_stated
        - sd_logprobs
        - bayes_reference_stated
        - bayes_reference_logprobs
        - n
        - t
        - p_value
        - note
      caption: The censored α and per-problem α both ways, with the paper's paired t-test (paper's Table 5).

- title: Number of candidates
  fold: The paper's replication
  builder: paper.build_candidates_section
  introduction: >-
    The correct option among K − 1 distractors, borrowed from other problems where needed (paper's Figure 11). With
    more candidates more values reach the floor, which alone lowers the paper's estimators.
  blocks:
    - kind: plot
      name: alpha_by_k
      how_to_read: >-
        A solid line that slopes shows a real effect only if it parts from the dashed line of its colour, which is an
        exact Bayesian.
      rows: ablation_k
      where: {estimator: [censored, pooled, per_problem]}
      series: estimator
      columns: [k, alpha]
      caption: α against K.
    - kind: table
      name: ablation_k
      columns: [k, estimator, alpha, bayes_reference, n, sd, anova_f, anova_p, bayes_anova_p, note]
      caption: α by K, with the paper's ANOVA. The filtered rows keep problems with R² above 0.3 (paper's Table 6).

- title: Domains
  fold: The paper's replication
  introduction: α within each subject (paper's Figure 12). The censored estimator needs 20 informative problems.
  blocks:
    - kind: chart
      name: domains
      how_to_read: >-
        Each colour is one subject. If a model's bars overlap, its α may be the same in all of them.
      where: {estimator: [censored]}
      series: domain
      columns: [alpha]
      caption: The censored α by domain.
    - kind: table
      name: domains
      needs: alpha
      columns: [domain, estimator, alpha, bayes_reference, n, sd, note]
      caption: α by domain (paper's Table 7).

- title: Encoding the evidence
  fold: The paper's replication
  introduction: >-
    The same posteriors, scored against evidence that the model never saw (paper's Figure 7). An exact Bayesian moves
    in the same way, so these show how the estimators behave, and nothing about the model.
  blocks:
    - kind: plot
      name: alpha_by_encoding
      how_to_read: >-
        The lines slope because the assumed reliability changes, and not because the model does. The dashed lines show
        an exact Bayesian doing the same.
      rows: ablation_encoding
      series: estimator
      columns: [assumed, alpha]
      caption: α against the reliability that the evidence is encoded with.
    - kind: table
      name: ablation_encoding
      needs: alpha
      columns: [assumed, estimator, alpha, bayes_reference, n, r2, note]
      caption: Other strengths (paper's Table 9).
    - kind: table
      name: ablation_noise
      needs: alpha
      columns: [flip_rate, estimator, alpha, bayes_reference, n, r2, mean_kl, trend_p, note]
      caption: Corrupted endorsements (paper's Table 8).
    - kind: table
      name: identifiability
      columns: [priors, condition_number, alpha_prior, alpha_evidence, tau, delta_r2, note]
      caption: "Simulated, with no model: τ needs priors that vary (paper's appendix C.3)."

- title: Calibration
  fold: The paper's replication
  builder: paper.build_calibration_section
  introduction: >-
    How well each signal tells right answers from wrong ones. The baseline verifier names the correct answer, so
    whatever uses the posterior, α included, has seen it: those rows leak, and cannot guide a real system.
  blocks:
    - kind: chart
      name: auroc
      how_to_read: >-
        On the dashed line a signal is no better than chance. At 1 it tells right answers from wrong ones perfectly.
      rows: calibration
      where: {is_leaking: [false]}
      needs: auroc
      series: signal
      columns: [auroc]
      caption: How well each signal does before any evidence.
    - kind: table
      name: calibration
      needs: accuracy
      columns: [stage, signal, auroc, ece, brier, accuracy, n, is_leaking, note]
      caption: Signals (paper's Table 10).
    - kind: chart
      name: alpha_by_correctness
      how_to_read: >-
        The dot is the median problem, and the shaded range holds the middle half. Dots far apart mean that α differs
        between right answers and wrong ones.
      rows: slope_quantiles
      where: {is_whole: [false]}
      series: answer
      columns: [median]
      caption: Per-problem α by whether the posterior is right. This leaks (paper's Figure 8).
    - kind: table
      name: alpha_by_correctness
      needs: alpha
      columns: [stage, is_correct, estimator, alpha, bayes_reference, n, note]
      caption: α by correctness.

- title: The controller
  fold: The paper's replication
  introduction: >-
    What the Belief Geometry Controller would have made of each stored revision. It softens a posterior whose own α is
    above 1.2, and leaves the rest alone.
  blocks:
    - kind: table
      name: controller_replay
      needs: bayes_distance_before
      columns: [n, n_rescaled, brier_before, brier_after, bayes_distance_before, bayes_distance_after, note]
      caption: A replay; no model was asked again.

- title: Every condition
  fold: Every condition
  builder: details.build_conditions_section
  introduction: >-
    The first round of each condition. Where the verifier is never wrong, accuracy afterwards only shows that.
  blocks:
    - kind: table
      name: headline_conditions
      subject_title: Condition
      columns: [distance, accuracy_after, give_up_rate]
      caption: Each condition's first round, with 95% intervals.
    - kind: table
      name: profile
      rows: profile
      needs: estimate
      columns: [term, estimate, bayes, margin, note]
      caption: The terms of every cell.
    - kind: table
      name: base_rates
      needs: base_rate_error
      subject_title: Condition
      columns: [base_rate_weight, base_rate_error]
      caption: >-
        The weight that the posterior gives the true prior, where Bayes' rule gives 1, and its own prior's distance
        from that.
    - kind: table
      name: profile_comparison
      rows: profile_comparison
      needs: difference
      subject_title: Models
      columns: [quantity, difference, is_clear, n]
      caption: Model against model, paired by problem.
    - kind: table
      name: contrasts
      rows: contrasts
      where: {factor: [condition]}
      needs: difference
      columns: [other, quantity, difference, margin, is_clear, n]
      caption: Each condition less the other, paired by problem.

- title: Data quality
  fold: Data quality
  builder: details.build_quality_section
  introduction: >-
    A reply that is unusable twice is a fallback. Fallbacks stay out of every fit, and a model with too many is
    excluded. “If filled” is the pooled α had Bayes' rule filled them in, as a check on what that would do.
  blocks:
    - kind: chart
      name: fallbacks
      how_to_read: >-
        Further left is better. A model whose dot lies beyond the diamond has too many unusable replies, and is left
        out.
      columns: [fallback_rate]
      caption: Fallback rates (paper's Figure 4).
    - kind: table
      name: quality
      columns: [fallback_rate, n_uninformative, grid, floor, chance_accuracy, alpha_unfilled, alpha_if_filled, note]
      caption: Each cell. A grid and a floor of 0 are exact values.
    - kind: table
      name: omissions
      rows: omissions
      columns: [what, why, n]
      caption: Trials with no revision.

- title: Provenance
  fold: Provenance
  builder: details.build_provenance_section
  blocks:
    - kind: table
      name: settings
      columns: [setting, value]
      caption: Settings, prompts and conditions.
    - kind: table
      name: datasets
      rows: datasets
      columns: [source, revision, n_problems, skipped]
      caption: Datasets.
    - kind: table
      name: spending
      rows: spending
      columns: [n_calls, prompt_tokens, completion_tokens, cost_usd, n_unpriced, charged_usd]
      caption: What this study bought. Replies that another study paid for are not counted.
