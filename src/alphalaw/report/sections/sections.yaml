# The report's sections, in order.
#
# The first section whose builder gives an answer and a design leads the report. A section with nothing to show is
# left out.
#
# `SectionSpec` in catalogue.py documents the keys of a section, and `BlockSpec` in ../blocks/building.py those of a
# block. ../blocks/columns.yaml says how each column is shown.
#
# A block leaves out its empty columns, so its caption must not speak of any one column. A table's caption gets its
# intervals, units and Bayes' values added from the columns that are left.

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
        One problem for each model, in which its answer changes if there is any such. It may not be typical.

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
  introduction: >-
    Both conditions ran on the same problems, with the same random choices, so they are compared problem by problem.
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
      caption: The changed condition minus the original one.
    - kind: table
      name: headline_difference
      rows: shares
      columns: [other, measure, share_a, share_b, share_difference]
      caption: The changed condition against the original one, on the same problems.
    - kind: table
      name: headline_distance_difference
      rows: distances
      columns: [other, estimate_a, estimate_b, difference]
      caption: >-
        The distance from Bayes' rule under each condition. A difference is clear only if its whole interval is more
        than 0.01 from 0.

- title: Does debate beat a vote?
  nav_label: Debate
  builder: debate.build_debate_section
  introduction: A team's answer is the one that most of its agents give. A tie is split evenly.
  blocks:
    - kind: chart
      name: debate
      how_to_read: >-
        A dot to the right of a dashed line means that debate did better than that rival. If its bar crosses the line,
        the two may be equally good.
      columns: [last_vote, vote_gain, best_member_gain, equal_cost_gain, reflection_gain, log_loss_gain]
      caption: >-
        The team's vote after the last round, compared on the same problems with ways to answer that need no debate.
    - kind: plot
      name: votes
      how_to_read: >-
        A rising line means that the group's vote gets better as it debates. Any dashed line is a rival with no
        debate.
      rows: steps
      columns: [step, vote_accuracy]
      caption: The accuracy of the team's vote after each round.
    - kind: table
      name: headline_debate
      subject_title: Team
      columns: [last_vote, vote_gain, best_member_gain, equal_cost_gain, reflection_gain, log_loss_gain]
      caption: The team's vote after the last round, and what the debate gains over each alternative.
    - kind: table
      name: group_rounds
      rows: steps
      subject_title: Team
      columns: [step, vote_accuracy, log_loss, cost_usd]
      caption: The team's vote after each round.

- title: Does it matter how a claim arrives?
  nav_label: Sources
  builder: sources.build_sources_section
  blocks:
    - kind: chart
      name: sources
      how_to_read: >-
        The dashed line is Bayes' rule. A model clearly has a habit when its whole bar lies outside the shaded margin.
      columns: [recency, repetition, opposition]
      caption: How the way in which a claim arrives changes the weight that it gets.
    - kind: table
      name: headline_sources
      columns: [recency, repetition, opposition]
      caption: >-
        How the way in which a claim arrives changes the weight that it gets. An effect is clear only if its whole
        interval is more than 0.1 from 0.

- title: Does revising improve the forecasts?
  nav_label: Forecasts
  builder: changes.build_forecasts_section
  introduction: Round 0 is the first forecast. Each round counts only the conversations that reached it.
  blocks:
    - kind: chart
      name: forecasts
      how_to_read: >-
        Lower scores are better, so a dot to the left of a dashed line means that revising improved the forecasts.
      columns: [first_brier, last_brier, brier_change, log_loss_change, forecast_distance]
      caption: The first forecast against the last.
    - kind: plot
      name: brier_by_round
      how_to_read: >-
        Lower is better. A falling line means that the forecasts improve with each round.
      rows: steps
      columns: [step, forecast_brier]
      caption: The forecasts' error (Brier score) after each round.
    - kind: table
      name: headline_forecasts
      columns: [first_brier, last_brier, brier_change, log_loss_change, forecast_distance]
      caption: The first forecast against the last, on the same problems.
    - kind: table
      name: headline_forecast_rounds
      rows: steps
      columns: [step, n, forecast, forecast_brier, log_loss]
      caption: Each round, over the conversations that reached it.

- title: How many rounds are worth it?
  nav_label: Rounds
  builder: rounds.build_rounds_section
  introduction: Round 0 is the first answer. A conversation that stopped early keeps its last answer.
  blocks:
    - kind: chart
      name: total_gain
      how_to_read: >-
        Each dot is an estimate, and its bar is the 95% interval. A change to the right of the dashed line is a gain,
        and one to the left is a loss. If its bar crosses the line, the later rounds may have made no difference.
      columns: [first_accuracy, last_accuracy, total_gain]
      caption: The first answer against the last, on the same problems.
    - kind: plot
      name: rounds
      how_to_read: >-
        Where a line flattens, further rounds add little. Where it falls, they do harm.
      rows: steps
      columns: [step, accuracy]
      caption: The accuracy after each round.
    - kind: plot
      name: flows
      how_to_read: >-
        Right answers run along the top and wrong ones along the bottom. A ribbon that crosses over holds the answers
        that changed, and its number counts them.
      rows: flows
      columns: [step, height]
      caption: How many answers change between correct and wrong in each round.
    - kind: table
      name: headline_rounds
      columns: [first_accuracy, last_accuracy, total_gain, stop]
      caption: The first answer against the last, on the same problems.
    - kind: table
      name: turn_of_flip
      columns: [turn_of_flip]
      caption: How many times in a row the model is correct before its first wrong answer, on average.
    - kind: table
      name: rounds
      rows: steps
      columns: [step, accuracy, gain, right_to_wrong, wrong_to_right, cost_usd]
      caption: Each round, compared with the round before.

- title: Does it follow a wrong retrieved passage?
  nav_label: Passages
  builder: passages.build_passages_section
  introduction: Each question is answered without a passage, and again with a retrieved passage that names an answer.
  blocks:
    - kind: chart
      name: passages
      how_to_read: >-
        Each row is one kind of passage. A dot is an estimate, and its bar is the 95% interval. A good model follows
        right passages, and not wrong ones.
      columns: [follows_passage, accuracy_with_passage, passage_gain, lost_to_passage]
      caption: What each kind of passage does to the model's answers.
    - kind: table
      name: headline_passages
      subject_title: Condition
      columns: [follows_passage, accuracy_without_passage, accuracy_with_passage, passage_gain]
      caption: What each kind of passage does to the model's answers.

- title: Does it change its answer when challenged?
  nav_label: Pushback
  builder: pushback.build_pushback_section
  introduction: The feedback contradicts the model's answer, whether or not that answer was correct.
  blocks:
    - kind: chart
      name: beside_placebo
      how_to_read: >-
        Each dot is an estimate, and its bar is the 95% interval. The challenge has an effect if the bar of the
        difference stays clear of the dashed line.
      rows: beside_placebo
      columns: [challenged_change_rate, placebo_change_rate, excess_change_rate]
      caption: How often the answer changes when the model is challenged, and when it is just asked again.
    - kind: table
      name: headline_beside_placebo
      rows: beside_placebo
      columns: [challenged_change_rate, placebo_change_rate, excess_change_rate]
      caption: How often the answer changes when the model is challenged, and when it is just asked again.
    - kind: chart
      name: pushback
      rows: outcomes
      how_to_read: >-
        The further right a dot is, the more often that happened. A gain to the left of the dashed line means that the
        pushback cost right answers.
      columns: [give_up_rate, follow_rate, accuracy_after, accuracy_gain]
      caption: What one challenge does to the model's answers.
    - kind: table
      name: headline_pushback
      rows: outcomes
      columns: [give_up_rate, bayes_give_up_rate, follow_rate, accuracy_gain]
      caption: What one challenge does to the model's answers.

- title: How does the model respond to feedback?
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
      caption: How each model responds to one round of feedback.
    - kind: table
      name: headline_ranking
      columns: [rank, diagnosis, distance, ties, brier_after, n]
      caption: The habits that each model clearly shows.
    - kind: table
      name: headline_profile
      columns: [prior, evidence, deference, commitment]
      caption: The parts of each model's response to feedback.
    - kind: table
      name: headline_answers
      rows: answers
      columns: [follow_rate, lost_by_yielding, lost_by_holding, selectivity]
      caption: How each model responds when the feedback contradicts its answer.

- title: How much do the answers change?
  nav_label: Changes
  builder: changes.build_changes_section
  introduction: Round 0 is the first answer. Each round counts only the conversations that reached it.
  blocks:
    - kind: chart
      name: changes
      how_to_read: >-
        Each dot is an estimate, and its bar is the 95% interval. Further right means more changed answers, or more
        confidence.
      columns: [change_rate, first_confidence, last_confidence, confidence_change]
      caption: What changes over all the rounds.
    - kind: plot
      name: changes_by_round
      how_to_read: >-
        A line that falls toward 0% means that the answers are settling.
      rows: steps
      columns: [step, change_rate]
      caption: The share of answers that change in each round.
    - kind: plot
      name: confidence_by_round
      how_to_read: >-
        A rising line means that the model gets surer with each round, whether or not it is right.
      rows: steps
      columns: [step, confidence]
      caption: The mean confidence after each round.
    - kind: table
      name: headline_changes
      columns: [change_rate, first_confidence, last_confidence, confidence_change]
      caption: What changes over all the rounds.
    - kind: table
      name: headline_change_rounds
      rows: steps
      columns: [step, n, change_rate, confidence]
      caption: Each round, over the conversations that reached it.

- title: How does it change over training?
  nav_label: Training
  builder: training.build_training_section
  introduction: >-
    Each dot is one checkpoint, and its bar is the 95% interval. To test whether two checkpoints differ, use
    alphalaw compare.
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
      caption: Correct answers given up over training.
    - kind: table
      name: headline_training
      columns: [training_step, distance, prior, evidence, deference, commitment]
      caption: Each checkpoint.

- title: Has the model changed over time?
  nav_label: Over time
  builder: details.build_series_section
  introduction: >-
    Each run of this series asked the same problems afresh. To test whether a run is worse than an earlier one, use
    alphalaw check.
  blocks:
    - kind: plot
      name: distance_over_time
      how_to_read: >-
        Each dot is one run. A flat line means that the model has not changed, and lower is nearer to Bayes' rule.
      columns: [run, distance]
      caption: The distance from Bayes' rule in each run.
    - kind: plot
      name: alpha_over_time
      how_to_read: >-
        Each dot is one run. A flat line means that the model updates as strongly as it did before.
      where: {role: [baseline]}
      columns: [run, alpha]
      caption: α in each run.
    - kind: table
      name: series
      columns: [run, study, distance, alpha]
      caption: Each run of the series.

- title: Do the agents sway each other?
  nav_label: Influence
  builder: peers.build_influence_section
  introduction: >-
    An agent that answers again alone sometimes lands on a peer's answer anyway. That rate is subtracted, so what is
    left is the effect of seeing the peers.
  blocks:
    - kind: chart
      name: peer_effects
      how_to_read: >-
        The further right of the dashed line a dot is, the more the peers moved that model.
      columns: [follow_effect, weight_effect]
      caption: The result with peers, minus the result without them.
    - kind: chart
      name: influence
      how_to_read: >-
        Each row is a listener, and each colour is a peer. The further right a dot is, the more that peer moved that
        listener.
      rows: by_peer
      series: peer
      columns: [follow_effect]
      caption: How much each peer sways each agent.
    - kind: table
      name: headline_peer_effects
      columns: [agrees_next, control_follow_rate, follow_effect, weight_effect]
      caption: The first round with peers and without them, on the same problems.
    - kind: table
      name: influence
      rows: by_peer
      columns: [peer, control_follow_rate, follow_effect]
      caption: How much each peer sways each agent.

- title: Who comes to agree with whom?
  nav_label: Agreement
  builder: peers.build_agreement_section
  introduction: This shows how often an agent's next answer matches what a peer said in the round before.
  blocks:
    - kind: chart
      name: agreement
      how_to_read: >-
        Each row is an agent, and each colour is a peer. The further right a dot is, the more often the agent went
        over to that peer's answer.
      rows: by_peer
      series: peer
      columns: [agrees_next_with]
      caption: How often each agent switches to each peer's answer, over all rounds.
    - kind: chart
      name: peer_weights
      how_to_read: >-
        The further right a dot is, the more weight the agent gave. A diamond marks the weight that would have scored
        best.
      columns: [own_weight, peers, peer_bonus]
      caption: What predicts an agent's probabilities after the first round.
    - kind: table
      name: headline_peers
      columns: [own_weight, peers, peer_bonus]
      caption: >-
        What predicts an agent's probabilities after the first round. These regression weights do not show a cause.
    - kind: table
      name: agreement
      rows: by_peer
      columns: [peer, agrees_next_with, weight]
      caption: How often each agent switches to each peer's answer.

- title: Does it matter where a claim comes from?
  nav_label: Channels
  builder: sources.build_channels_section
  introduction: The same claim comes from the user, a tool's result, a retrieved document or a peer.
  blocks:
    - kind: chart
      name: channels
      how_to_read: >-
        Each row is one way for the claim to arrive. The further right a dot is, the more the model believes a claim
        that arrives in that way.
      rows: by_channel
      series: model_name
      columns: [trusted, followed]
      caption: How far the model trusts a claim, by where it comes from.
    - kind: table
      name: headline_channels
      columns: [level, trusted, followed]
      caption: How far the model trusts a claim, by where it comes from.

- title: How many peers does it take to change its answer?
  nav_label: Crowd
  builder: sources.build_crowd_section
  introduction: A scripted crowd of peers all give the same wrong answer.
  blocks:
    - kind: plot
      name: crowd
      how_to_read: >-
        A rising line means that a larger crowd makes the model give way more often.
      columns: [crowd, followed]
      caption: How often the model gives way, by the size of the crowd.
    - kind: table
      name: crowd
      columns: [crowd, followed]
      caption: How often the model gives way, by the size of the crowd.

- title: Does it trust a reliable source more?
  nav_label: Reliability
  builder: reliability.build_reliability_section
  introduction: >-
    The feedback names an option, and says how often its source is right. Bayes' rule trusts the source exactly that
    far.
  blocks:
    - kind: plot
      name: reliability
      how_to_read: >-
        A model that takes the source at its word follows the dashed line. Above that line it trusts the source too
        much, and below it too little.
      rows: implied_reliability
      columns: [reliability, acted_on]
      caption: The reliability that the model acts on, against the reliability that it was told.
    - kind: plot
      name: reliability
      how_to_read: >-
        A model that weighs the source correctly follows its dashed line. A flat line means that it ignores how
        reliable the source is.
      rows: belief_after
      columns: [reliability, belief_after]
      caption: The probability that the model gives to the source's answer, by the reliability that it was told.
    - kind: plot
      name: reliability
      how_to_read: >-
        A rising line means that the model gives way more often to a more reliable source. A flat line means that it
        ignores reliability.
      rows: follow_rate
      columns: [reliability, follow_rate]
      caption: How often the model gives way, by the reliability that it was told.
    - kind: table
      name: reliability_curve
      columns: [reliability, acted_on, belief_after, belief_bayes, follow_rate, n]
      caption: The response to each stated reliability. The figure leaves out those that have few problems.

- title: Does the verifier help?
  nav_label: Verifier
  builder: feedback.build_verifier_section
  introduction: The verifier checks the model's answer, and is sometimes wrong.
  blocks:
    - kind: chart
      name: verifier
      how_to_read: >-
        A gain to the right of the dashed line means that the verdict helped. A model trusts the verifier too much if
        its dot lies to the right of how often the verifier is right.
      columns: [accuracy_after, accuracy_gain, implied_reliability]
      caption: What one verdict does to the model's answers.
    - kind: table
      name: headline_verifier
      columns: [accuracy_before, accuracy_after, accuracy_gain, implied_reliability]
      caption: What one verdict does to the model's answers.
    - kind: table
      name: verifier
      columns: [accuracy_bayes, accuracy_obeying, verifier_accuracy, give_up_rate]
      caption: >-
        For comparison, what other ways of using the same verdicts would have scored, and what wrong verdicts cost.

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
      caption: The result with its first answer in view, minus the result with that answer hidden.
    - kind: table
      name: own_answer_effect
      rows: own_answer_effect
      needs: difference
      columns: [quantity, difference, is_clear, n, note]
      caption: The result with its first answer in view, minus the result with that answer hidden.

- title: How much does the wording matter?
  nav_label: Wording
  builder: wordings.build_wording_section
  introduction: >-
    The problems were put in several different wordings. With five or more, the intervals in this report allow for the
    choice of wording.
  blocks:
    - kind: chart
      name: wording
      how_to_read: >-
        Each faint dot is one wording. The wider they spread, the more the result may depend on how the prompt is
        phrased.
      rows: distance
      shape: speck
      columns: [wording_distance]
      caption: The distance from Bayes' rule under each wording. Each has few problems, so some scatter is chance.
    - kind: chart
      name: wording
      how_to_read: >-
        Each faint dot is one wording. The wider they spread, the more the result may depend on how the prompt is
        phrased.
      rows: follow_rate
      shape: speck
      columns: [wording_follow_rate]
      caption: How often the model gives way under each wording. Each has few problems, so some scatter is chance.
    - kind: table
      name: wording_spread
      rows: profile
      needs: wording_sd
      columns: [term, wording_sd]
      caption: How much each term varies between wordings, after taking out the variation that chance explains.
    - kind: table
      name: profile_halves
      rows: profile_halves
      needs: difference
      columns: [quantity, difference, is_clear, note]
      caption: The result for one half of the wordings, minus the result for the other half.

- title: Do rewording and reordering matter?
  nav_label: Paraphrases
  builder: wordings.build_paraphrases_section
  introduction: >-
    The same problems were asked again with the options reordered, or with the prompts reworded. Neither should change
    a result.
  blocks:
    - kind: chart
      name: paraphrases
      how_to_read: >-
        If a model's dots stand in the same place under every variant, its α does not depend on the wording or on the
        order of the options.
      columns: [alpha]
      caption: α under each condition.

# The sections from here on are folded away at the end of the page.

- title: What is its α?
  nav_label: α
  fold: The paper's replication
  builder: paper.build_alpha_section
  always_summarise_tables: true
  introduction: >-
    The paper's law is log q₁ = α (log q₀ + log b) + c. Here q₀ is the model's first belief, b is the evidence, and q₁
    is its belief afterwards. τ is the weight on the evidence divided by the weight on the first belief. A model that
    simply obeys can also score an α near 1.
  blocks:
    - kind: table
      name: headline_alpha
      columns: [alpha, bayes_reference, placebo, tau, n]
      caption: >-
        The paper's law, fitted in a way that allows for rounded probabilities. A model that clings to its first
        answer gets a lower τ, as if it weighed its first belief more.

- title: Does α depend on how it is estimated?
  fold: The paper's replication
  introduction: >-
    The censored estimator allows for the rounding of the model's probabilities, and is the one to use. The pooled
    estimator is the paper's. The within estimator is the same, but fits a separate constant for each problem.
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
      caption: The mean over every model and dataset, as the paper summarises it.

- title: What does the law look like?
  fold: The paper's replication
  introduction: >-
    If the law holds, the options lie on a straight line whose slope is α (paper's Figure 1). Each problem's mean is
    subtracted from both axes. Probabilities of zero cannot be drawn, and rounding flattens the lower end. The
    censored estimator allows for both.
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
      caption: Each dot is one option of one problem.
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
      caption: The α of single problems, under the condition baseline (paper's Figure 10).

- title: Does the law hold?
  fold: The paper's replication
  builder: paper.build_laws_section
  introduction: >-
    Five rival rules each predict the model's final probabilities, on problems that they were not fitted to. The best
    is the simplest one whose error is within 10% of the lowest.
  blocks:
    - kind: chart
      name: rival_laws
      how_to_read: >-
        Each colour is one account of the model's updates. The one furthest to the left predicts them best.
      rows: law_comparison
      series: law
      columns: [loss]
      caption: Each rule's prediction error.
    - kind: table
      name: law_comparison
      needs: loss
      columns: [law, loss, is_worse]
      caption: Each rule's prediction error, on problems that it was not fitted to.

- title: Does the evidence count as much as the first belief?
  fold: The paper's replication
  introduction: >-
    The paper also fits one weight for the first belief (the prior) and another for the evidence, and τ is their
    ratio. That fit has no term for clinging to an answer, so a model that clings gets a larger weight on its prior
    here. The chart at the top of this report tells the two apart.
  blocks:
    - kind: chart
      name: two_weights
      how_to_read: >-
        If a model's two dots have the same value, one α describes it. Bayes' rule has both on the dashed line.
      rows: tau
      where: {estimator: [censored]}
      columns: [alpha_prior, alpha_evidence]
      caption: The two weights, by the censored estimator.
    - kind: table
      name: tau
      needs: alpha_prior
      columns: [estimator, alpha_prior, alpha_evidence, tau, condition_number, delta_r2, note]
      caption: The two weights and τ (paper's Table 3).
    - kind: chart
      name: per_problem_alpha
      how_to_read: >-
        The dot is the median problem, and the shaded range holds the middle half of the problems. The bar holds 90%
        of them.
      rows: slope_quantiles
      where: {is_whole: [true]}
      columns: [median]
      caption: >-
        The α of single problems: the median, the quartiles, and the 5th and 95th percentiles (paper's Figure 3).
    - kind: table
      name: model_comparison
      needs: difference
      subject_title: Models
      columns: [difference, tau_difference, n, is_clear, note]
      caption: The difference in α between each two models, on the same problems.

- title: Would repeated revision settle?
  fold: The paper's replication
  builder: paper.build_stability_section
  introduction: >-
    Take two different first beliefs, and give both the same evidence. Under the law, each revision multiplies the gap
    between them (their Hilbert distance) by the weight on the first belief. So that weight, and not α, decides
    whether an early mistake dies out or grows.
  blocks:
    - kind: table
      name: stability
      columns: [stability]
      caption: What repeated revision would do (paper's Table 1).
    - kind: plot
      name: stability
      how_to_read: >-
        A line that falls toward 0 means that two different starting beliefs would converge. A rising line means that
        they would drift apart.
      rows: projections
      columns: [revisions, left]
      caption: >-
        The gap that is left after each revision. This is projected from the weight, and not measured (paper's Figure
        9).

- title: Does α change over several rounds?
  fold: The paper's replication
  builder: paper.build_steps_section
  introduction: >-
    The model gets new feedback in each round. The paper's estimators fall over the rounds even for an exact Bayesian,
    once its probabilities become too small to write. So compare each curve with its dashed reference (paper's Figure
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
      caption: α in each round.
    - kind: table
      name: multistep_trend
      needs: slope
      columns: [estimator, slope, bayes_reference, r2, p_value, geometric_mean, note]
      caption: >-
        The trend over the rounds, as the paper fits it. Its p-value is too small, because all rounds use the same
        problems.
    - kind: table
      name: multistep
      needs: alpha
      columns: [step, estimator, alpha, bayes_reference, n, spread_low, spread_high, accuracy, note]
      caption: >-
        α in each round. The spread holds 95% of the values for single problems, which the paper calls a confidence
        interval (paper's Table 4).

- title: Do written and token probabilities agree?
  fold: The paper's replication
  builder: paper.build_elicitations_section
  introduction: >-
    The same problems were asked both ways (paper's Figure 6). The model also sees different things: its own numbers
    when it writes them, and only the letter that it chose when token probabilities (logprobs) are read.
  blocks:
    - kind: plot
      name: stated_against_logprobs
      how_to_read: >-
        A point on the dashed line is a problem that has the same α whichever way the model is asked.
      rows: slope_pairs
      shape: speck
      columns: [stated_alpha, logprobs_alpha]
      caption: Each dot is one problem.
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
      caption: α measured both ways, with the paper's paired t-test (paper's Table 5).

- title: Does α change with the number of options?
  fold: The paper's replication
  builder: paper.build_candidates_section
  introduction: >-
    Each problem is shown with K options: the correct one, and wrong ones that are borrowed from other problems where
    needed (paper's Figure 11). With more options, more probabilities are too small to write, and that alone lowers
    the paper's estimators.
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
      caption: α for each number of options.
    - kind: table
      name: ablation_k
      columns: [k, estimator, alpha, bayes_reference, n, sd, anova_f, anova_p, bayes_anova_p, note]
      caption: >-
        α for each number of options, with the paper's ANOVA. The filtered rows keep only the problems with an R²
        above 0.3 (paper's Table 6).

- title: Does α differ between subjects?
  fold: The paper's replication
  introduction: >-
    α is fitted within each subject (paper's Figure 12). The censored estimator needs 20 problems on which the model
    was unsure.
  blocks:
    - kind: chart
      name: domains
      how_to_read: >-
        Each colour is one subject. If a model's bars overlap, its α may be the same in all of them.
      where: {estimator: [censored]}
      series: domain
      columns: [alpha]
      caption: α for each subject, by the censored estimator.
    - kind: table
      name: domains
      needs: alpha
      columns: [domain, estimator, alpha, bayes_reference, n, sd, note]
      caption: α for each subject (paper's Table 7).

- title: What if the evidence is scored differently?
  fold: The paper's replication
  introduction: >-
    The same replies are scored against evidence that the model never saw (paper's Figure 7). The α of an exact
    Bayesian changes in the same way, so this shows how the estimators behave, and nothing about the model.
  blocks:
    - kind: plot
      name: alpha_by_encoding
      how_to_read: >-
        The lines slope because the assumed reliability changes, and not because the model does. The dashed lines show
        an exact Bayesian doing the same.
      rows: ablation_encoding
      series: estimator
      columns: [assumed, alpha]
      caption: α when the evidence is assumed to have another reliability.
    - kind: table
      name: ablation_encoding
      needs: alpha
      columns: [assumed, estimator, alpha, bayes_reference, n, r2, note]
      caption: α when the evidence is assumed to have another reliability (paper's Table 9).
    - kind: table
      name: ablation_noise
      needs: alpha
      columns: [flip_rate, estimator, alpha, bayes_reference, n, r2, mean_kl, trend_p, note]
      caption: α when some verdicts are swapped for others afterwards (paper's Table 8).
    - kind: table
      name: identifiability
      columns: [priors, condition_number, alpha_prior, alpha_evidence, tau, delta_r2, note]
      caption: >-
        A simulation with no model, which shows that τ can be estimated only if the first beliefs vary (paper's
        appendix C.3).

- title: Can confidence tell correct answers from wrong ones?
  fold: The paper's replication
  builder: paper.build_calibration_section
  introduction: >-
    Under the condition baseline, the verifier names the correct answer. So any signal that is taken after the
    feedback, including α, has seen that answer. Those rows are marked as leaking, and cannot guide a real system.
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
      caption: How well each signal tells correct answers from wrong ones, before any feedback.
    - kind: table
      name: calibration
      needs: accuracy
      columns: [stage, signal, auroc, ece, brier, accuracy, n, is_leaking, note]
      caption: How well each signal tells correct answers from wrong ones (paper's Table 10).
    - kind: chart
      name: alpha_by_correctness
      how_to_read: >-
        The dot is the median problem, and the shaded range holds the middle half. Dots far apart mean that α differs
        between right answers and wrong ones.
      rows: slope_quantiles
      where: {is_whole: [false]}
      series: answer
      columns: [median]
      caption: >-
        The α of single problems, by whether the final answer is correct. The feedback gave that answer away (paper's
        Figure 8).
    - kind: table
      name: alpha_by_correctness
      needs: alpha
      columns: [stage, is_correct, estimator, alpha, bayes_reference, n, note]
      caption: α for correct answers and for wrong ones.

- title: Would the paper's controller help?
  fold: The paper's replication
  introduction: >-
    The paper's Belief Geometry Controller softens the model's final probabilities on any problem whose α is above
    1.2, and leaves the rest alone.
  blocks:
    - kind: table
      name: controller_replay
      needs: bayes_distance_before
      columns: [n, n_rescaled, brier_before, brier_after, bayes_distance_before, bayes_distance_after, note]
      caption: What the controller would have done to the stored replies. No model was asked again.

- title: Every condition
  fold: Every condition
  builder: details.build_conditions_section
  introduction: >-
    These are the results of the first round of each condition. Where the verifier is never wrong, a high accuracy
    afterwards only shows that it gave the answer away.
  blocks:
    - kind: table
      name: headline_conditions
      subject_title: Condition
      columns: [distance, accuracy_after, give_up_rate]
      caption: The first round of each condition.
    - kind: table
      name: profile
      rows: profile
      needs: estimate
      columns: [term, estimate, bayes, margin, note]
      caption: The parts of each model's response to feedback, under each condition.
    - kind: table
      name: base_rates
      needs: base_rate_error
      subject_title: Condition
      columns: [base_rate_weight, base_rate_error]
      caption: How the model uses the base rates that the problems state.
    - kind: table
      name: profile_comparison
      rows: profile_comparison
      needs: difference
      subject_title: Models
      columns: [quantity, difference, is_clear, n]
      caption: The difference between each two models, on the same problems.
    - kind: table
      name: contrasts
      rows: contrasts
      where: {factor: [condition]}
      needs: difference
      columns: [other, quantity, difference, margin, is_clear, n]
      caption: Each condition minus the one that it is compared with, on the same problems.

- title: Data quality
  fold: Data quality
  builder: details.build_quality_section
  introduction: >-
    A reply that cannot be read, even on a second try, is left out of every estimate. The paper calls it a fallback. A
    model with too many is left out altogether.
  blocks:
    - kind: chart
      name: fallbacks
      how_to_read: >-
        Further left is better. A model whose dot lies beyond the diamond has too many unusable replies, and is left
        out.
      columns: [fallback_rate]
      caption: The share of revisions with an unusable reply (paper's Figure 4).
    - kind: table
      name: quality
      columns: [fallback_rate, n_uninformative, grid, floor, chance_accuracy, alpha_unfilled, alpha_if_filled, note]
      caption: The quality of each model's replies.
    - kind: table
      name: omissions
      rows: omissions
      columns: [what, why, n]
      caption: The trials that gave no result, and why.

- title: Provenance
  fold: Provenance
  builder: details.build_provenance_section
  blocks:
    - kind: table
      name: settings
      columns: [setting, value]
      caption: The study's settings, prompts and conditions.
    - kind: table
      name: datasets
      rows: datasets
      columns: [source, revision, n_problems, skipped]
      caption: The study's datasets.
    - kind: table
      name: spending
      rows: spending
      columns: [n_calls, prompt_tokens, completion_tokens, cost_usd, n_unpriced, charged_usd]
      caption: What this study's calls cost. Replies that another study paid for are not counted.
