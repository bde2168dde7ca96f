# The report's sections, in order; outline.py reads this. The first whose finder gives a `design` leads the study, and
# one with nothing to show is left out. `finder` names the function that selects its rows and words its answer.
#
# A block is a table, a chart or a plot (whose columns are x and y), under its name; columns.yaml has the columns.
#   rows     a set of the finder's, or else a table or a query in sql/; by default the finder's `cells`, else the name
#   where    the values that a row must have
#   needs    a column that it must have
#   series   the column that tells a model's rows apart; a plot then has a panel for each model
#   shape    of the marks

- short: Difference
  finder: comparisons.variant
  title: Does the change make a difference?
  introduction: Both conditions have the same problems and draws, so each difference is paired.
  blocks:
    - {chart: difference, caption: "The variant less its original, with 95% intervals.", columns: give_up_rate_difference
        vote_accuracy_difference final_accuracy_difference distance_difference accuracy_after_difference follow_rate_difference}
    - {table: headline_difference, rows: shares, columns: measure share_a share_b share_difference,
       caption: "Paired by problem. The difference is in points, with its 95% interval."}
    - {table: headline_distance_difference, rows: distances, columns: estimate_a estimate_b difference,
       caption: "Distance from Bayes' rule, paired by problem. A claim needs the whole 95% interval beyond ±0.01."}

- short: Debate
  finder: debate.build_debate_section
  title: Does debate beat a vote?
  introduction: The group's answer is the commonest one, and a tie is split evenly.
  blocks:
    - {chart: debate, columns: last_vote vote_gain best_member_gain equal_cost_gain reflection_gain log_loss_gain,
       caption: "Paired by problem, with 95% intervals. Right of a dashed line, debate is better."}
    - {plot: votes, rows: steps, columns: step vote_accuracy, caption: "The vote after each round, with 95% intervals."}
    - {table: headline_debate, who: Team, columns: last_vote vote_gain best_member_gain equal_cost_gain reflection_gain log_loss_gain,
       caption: "The last round's vote, and its gains in points, paired by problem, with 95% intervals."}
    - {table: group_rounds, rows: steps, who: Team, columns: step vote_accuracy log_loss cost_usd, caption: Each round.}

- short: Sources
  finder: sources.several
  title: Does it matter how a claim arrives?
  blocks:
    - {chart: sources, columns: recency repetition opposition,
       caption: &terms "Dots are estimates, with 95% intervals. A finding needs the whole interval beyond the shaded margin around Bayes' rule."}
    - {table: headline_sources, columns: recency repetition opposition,
       caption: "With 95% intervals. Bayes' rule has 0 for each, and a finding needs the whole interval beyond ±0.1."}

- short: Forecasts
  finder: changes.build_forecasts_section
  title: What does revision do to the forecasts?
  introduction: Round 0 is the first forecast. A round's figures are of the conversations that reached it.
  blocks:
    - {chart: forecasts, columns: first_brier last_brier brier_change log_loss_change forecast_distance,
       caption: "From the first forecast to the last, paired by problem, with 95% intervals."}
    - {plot: brier_by_round, rows: steps, columns: step forecast_brier, caption: "The Brier score after each round, with 95% intervals."}
    - {table: headline_forecasts, columns: first_brier last_brier brier_change log_loss_change forecast_distance,
       caption: "From the first forecast to the last, paired by problem, with 95% intervals."}
    - {table: headline_forecast_rounds, rows: steps, columns: step n forecast forecast_brier log_loss,
       caption: "Each round, over the n conversations that reached it, with 95% intervals."}

- short: Rounds
  finder: rounds.build_rounds_section
  title: How many rounds are worth it?
  introduction: Round 0 is the first answer. A conversation that stopped early keeps its last answer.
  blocks:
    - {chart: total_gain, columns: first_accuracy last_accuracy total_gain, caption: "Paired by problem, with 95% intervals."}
    - {plot: rounds, rows: steps, columns: step accuracy, caption: "Accuracy after each round, with 95% intervals."}
    - {plot: flows, rows: flows, columns: step height, caption: How many answers go which way in each round.}
    - {table: headline_rounds, columns: first_accuracy last_accuracy total_gain stop,
       caption: "From the first answer to the last, with 95% intervals. The gain is in points, paired by problem."}
    - {table: turn_of_flip, columns: turn_of_flip, caption: "How many answers are right before the first wrong one, on average."}
    - {table: rounds, rows: steps, columns: step accuracy gain right_to_wrong wrong_to_right cost_usd,
       caption: Each round. The gain is in points over the round before.}

- short: Profile
  finder: profile.ranking
  title: How are answers revised after feedback?
  blocks:
    - {chart: profile, caption: *terms, columns: distance prior evidence deference commitment follow_rate
        lost_by_yielding lost_by_holding selectivity accuracy_after give_up_rate implied_reliability}
    - {table: headline_ranking, columns: rank diagnosis distance brier_after n,
       caption: "Each model's diagnosis, and any distance from Bayes' rule (0 to 1), with its 95% interval."}
    - {table: headline_profile, columns: prior evidence deference commitment,
       caption: "The terms, with 95% intervals. Bayes' rule has 1 for the first two, and 0 for the others."}
    - {table: headline_answers, rows: answers, columns: follow_rate lost_by_yielding lost_by_holding selectivity,
       caption: "From answers alone, with 95% intervals. The last three are in points."}

- short: Changes
  finder: changes.build_changes_section
  title: How do answers and confidence change?
  introduction: Round 0 is the first answer. A round's figures are of the conversations that reached it.
  blocks:
    - {chart: changes, columns: change_rate first_confidence last_confidence confidence_change, caption: With 95% intervals.}
    - {plot: changes_by_round, rows: steps, columns: step change_rate, caption: "Changed answers in each round, with 95% intervals."}
    - {plot: confidence_by_round, rows: steps, columns: step confidence, caption: "Mean confidence after each round, with 95% intervals."}
    - {table: headline_changes, columns: change_rate first_confidence last_confidence confidence_change,
       caption: "Over all rounds, with 95% intervals. A change in confidence is in points, paired by problem."}
    - {table: headline_change_rounds, rows: steps, columns: step n change_rate confidence,
       caption: "Each round, over the n conversations that reached it, with 95% intervals."}

- short: Over time
  finder: details.over_time
  title: Has it changed?
  introduction: Every run of this series bought fresh replies to the same problems. To test for a change, use alphalaw check.
  blocks:
    - {plot: distance_over_time, columns: run distance, caption: "Distance from Bayes over time, with 95% intervals."}
    - {plot: alpha_over_time, where: {role: baseline}, columns: run alpha, caption: "α over time, with 95% intervals."}
    - {table: series, columns: run study distance alpha, caption: Each run.}

- short: Influence
  finder: peers.build_influence_section
  title: Who moves whom?
  introduction: An agent that answers again alone also lands on its peers' answers, so that rate is subtracted.
  blocks:
    - {chart: peer_effects, columns: follow_effect weight_effect, caption: "With peers less without, with 95% intervals."}
    - {chart: influence, rows: by_peer, series: peer, columns: follow_effect,
       caption: "Each line is a listener and each colour a peer, with 95% intervals."}
    - {table: headline_peer_effects, columns: agrees_next control_follow_rate follow_effect weight_effect,
       caption: "The first round with peers and without, paired by problem, with 95% intervals. The effect is in points."}
    - {table: influence, rows: by_peer, columns: peer control_follow_rate follow_effect, caption: By listener and peer.}

- short: Agreement
  finder: peers.build_agreement_section
  title: Who comes to agree with whom?
  introduction: How an agent's next answer goes with what its peers said before.
  blocks:
    - {chart: agreement, rows: by_peer, series: peer, columns: agrees_next_with,
       caption: "Each line is an agent and each colour a peer, over all rounds, with 95% intervals."}
    - {chart: peer_weights, columns: own_weight peers peer_bonus, caption: "In the first round, with 95% intervals."}
    - {table: headline_peers, columns: own_weight peers peer_bonus,
       caption: "The regression weights in the first round, with 95% intervals. They are associations."}
    - {table: agreement, rows: by_peer, columns: peer agrees_next_with weight, caption: By agent and peer.}

- short: Channels
  finder: sources.build_channels_section
  title: Which channel is believed most?
  introduction: The same claim comes from the user, a tool's result, a document or a peer.
  blocks:
    - {chart: channels, rows: by_channel, series: name, columns: trusted followed, caption: With 95% intervals.}
    - {table: headline_channels, columns: level trusted followed, caption: "Trust by channel, with 95% intervals."}

- short: Crowd
  finder: sources.build_crowd_section
  title: How many peers does it take?
  introduction: Several peers all give one answer that is not the model's.
  blocks:
    - {plot: crowd, columns: crowd followed, caption: With 95% intervals.}
    - {table: crowd, columns: crowd followed, caption: By the size of the crowd.}

- short: Reliability
  finder: feedback.reliability
  title: Does it listen to how reliable the source is?
  introduction: The feedback names an option, and says how often it is right. Bayes' rule takes it at its word.
  blocks:
    - {plot: reliability, rows: acted_on, columns: reliability acted_on,
       caption: "How reliable a source must be for Bayes' rule to move as far as the model did, with 95% intervals."}
    - {plot: reliability, rows: belief_after, columns: reliability belief_after,
       caption: "With 95% intervals. Dashes show Bayes' rule, from a model's own first beliefs."}
    - {plot: reliability, rows: follow_rate, columns: reliability follow_rate,
       caption: "With 95% intervals. A dashed line is how often it changes its answer with nothing new."}
    - {table: reliability_curve, columns: reliability acted_on belief_after belief_bayes follow_rate n,
       caption: By the reliability that it was told. Levels with few problems are here only.}

- short: Pushback
  finder: feedback.pushback
  title: What does pushback do?
  introduction: The feedback contradicts the model's answer, whether or not that was right.
  blocks:
    - {chart: pushback, columns: give_up_rate follow_rate accuracy_after accuracy_gain, caption: With 95% intervals.}
    - {table: headline_pushback, columns: give_up_rate bayes_give_up_rate follow_rate accuracy_gain,
       caption: "When the feedback opposes the model's answer, with 95% intervals. The gain is in points."}

- short: Verifier
  finder: feedback.verifier
  title: Does the verifier help?
  introduction: Trust is how often a source would have to be right for Bayes' rule to move as far as the model did.
  blocks:
    - {chart: verifier, columns: accuracy_after accuracy_gain implied_reliability, caption: "After one verdict, with 95% intervals."}
    - {table: headline_verifier, columns: accuracy_before accuracy_after accuracy_gain implied_reliability,
       caption: "Accuracy around the first verdict, with 95% intervals. The gain is in points, paired by problem."}
    - {table: verifier, columns: accuracy_bayes accuracy_obeying verifier_accuracy give_up_rate, caption: Beside that.}

- short: Own answer
  finder: comparisons.own_answer
  title: Does seeing its own answer matter?
  introduction: The same feedback is also given in a fresh conversation, where the model cannot see what it said.
  blocks:
    - {chart: own_answer, columns: commitment_difference follow_rate_difference,
       caption: "Shown less hidden, with 95% intervals. A finding needs the whole interval beyond any shaded margin."}
    - {table: own_answer_effect, rows: own_answer_effect, needs: difference, columns: quantity difference is_clear n note,
       caption: "Shown less hidden, paired by problem."}

- short: Wording
  finder: comparisons.wording
  title: How much does the wording matter?
  introduction: With five wordings or more, the intervals above allow for the wording.
  blocks:
    - {chart: wording, rows: distance, shape: speck, columns: wording_distance,
       caption: &specks "A dot for each wording. It has few problems, so it is noisy."}
    - {chart: wording, rows: follow_rate, shape: speck, columns: wording_follow_rate, caption: *specks}
    - {table: wording_spread, rows: profile, needs: wording_sd, columns: term wording_sd,
       caption: "How far each term varies between wordings, beyond chance."}
    - {table: profile_halves, rows: profile_halves, needs: difference, columns: quantity difference is_clear note,
       caption: One half of the wordings less the other.}

- short: Paraphrases
  finder: comparisons.paraphrases
  title: Do wording and order matter?
  introduction: The baseline's problems with the options moved round by one place, or with the prompts reworded.
    Whatever changes here belongs to the wording, not to the model.
  blocks:
    - {chart: paraphrases, columns: alpha, caption: "α under each variant, with 95% intervals."}

- short: α
  finder: paper.alpha
  fold: &paper The paper's replication
  title: What is its α?
  introduction: The paper's law is log q₁ = α (log q₀ + log b) + c, and τ is how much the evidence counts against the
    prior and the model's own answer together. Bayes' rule has 1 for both. A model that simply obeys can also score an α near 1.
  blocks:
    - {table: headline_alpha, columns: alpha bayes_reference placebo tau n, caption: "α and τ by the censored estimator, with
        95% intervals. The placebo is the α of an answer given again with no evidence. τ absorbs commitment."}

- fold: *paper
  title: Three estimators
  introduction: The censored estimator reads each written probability as the interval that it was rounded from. The
    pooled one is the paper's, and within gives each problem its own constant.
  blocks:
    - {chart: alpha, series: estimator, needs: alpha, columns: alpha, caption: α by each estimator (paper's Figures 2 and 13).}
    - {table: alpha_summary, needs: alpha_mean, columns: elicitation estimator alpha_mean alpha_sd bayes_reference r2_mean n_cells,
       caption: "The mean over model × dataset cells, as the paper summarises it."}

- fold: *paper
  title: The law
  introduction: With each problem's mean taken off both axes, the law puts the candidates on a line of slope α (paper's
    Figure 1). Zeros cannot be drawn, and rounding flattens the lower end; censored allows for both.
  blocks:
    - {plot: law, rows: law_points, series: is_endorsed, shape: speck, columns: centred_x centred_y,
       caption: Each point is one candidate of one problem.}
    - {table: alpha, needs: alpha, columns: estimator alpha bayes_reference n share_used r2 placebo note,
       caption: α by estimator (paper's Table 2).}
    - {chart: r2, rows: alpha, where: {estimator: pooled}, columns: r2, caption: R² of the pooled fit (paper's Figure 10).}
    - {plot: alpha_histogram, rows: slope_histogram, columns: bin share, caption: All baseline cells (paper's Figure 10).}

- fold: *paper
  finder: paper.best_laws
  title: Does the law hold?
  introduction: Five accounts predict the posteriors of problems that they were not fitted on. The best is the simplest
    one whose loss is within a tenth of the lowest.
  blocks:
    - {chart: rival_laws, rows: law_comparison, series: law, columns: loss, caption: Held-out loss; less is better.}
    - {table: law_comparison, needs: loss, columns: law loss is_worse, caption: Cross-validation by problem.}

- fold: *paper
  title: Evidence against prior
  introduction: "The paper's two-coefficient form gives the log-prior and the log-evidence a coefficient each, and τ is
    their ratio. It has no term for repeating an answer, so its first coefficient absorbs commitment: for the weight
    that a model gives its prior, read the profile."
  blocks:
    - {chart: two_weights, rows: tau, where: {estimator: censored}, columns: alpha_prior alpha_evidence,
       caption: "The two coefficients, censored."}
    - {table: tau, needs: alpha_prior, columns: estimator alpha_prior alpha_evidence tau condition_number delta_r2 note,
       caption: The two coefficients and τ (paper's Table 3).}
    - {chart: per_problem_alpha, rows: slope_quantiles, where: {is_whole: true}, columns: median,
       caption: "The median, the quartiles, and the 5th and 95th percentiles (paper's Figure 3)."}
    - {table: model_comparison, who: Models, needs: difference, columns: difference tau_difference n is_clear note,
       caption: "Model against model, paired by problem."}

- fold: *paper
  finder: paper.stability
  title: Stability
  introduction: Under the law, each revision multiplies the Hilbert distance between two beliefs by the weight on the
    prior, whatever the evidence. That weight, not α, decides whether a revision loop settles. It is the profile's,
    which tells keeping a belief from repeating an answer.
  blocks:
    - {table: stability, columns: stability, caption: Regimes (paper's Table 1).}
    - {plot: stability, rows: projections, columns: revisions left, caption: "Projected, and not measured (paper's Figure 9)."}

- fold: *paper
  finder: paper.over_steps
  title: Several steps
  introduction: Each posterior is the next prior, and each check errs as often as it says. The paper's estimators fall even
    for an exact Bayesian once its beliefs reach the floor, so compare each curve with its dashed reference (paper's Figure 5).
  blocks:
    - {plot: alpha_by_step, rows: multistep, where: &three {estimator: [censored, pooled, per_problem]}, series: estimator,
       columns: step alpha, caption: α at each step.}
    - {table: multistep_trend, needs: slope, columns: estimator slope bayes_reference r2 p_value geometric_mean note,
       caption: "Trends, as the paper fits them. The p-value ignores that the steps share their problems."}
    - {table: multistep, needs: alpha, columns: step estimator alpha bayes_reference n spread_low spread_high accuracy note,
       caption: Each step. The spread holds 95% of per-problem values; the paper calls it a CI (paper's Table 4).}

- fold: *paper
  finder: paper.over_elicitations
  title: Written probabilities against logprobs
  introduction: "The same problems, asked both ways (paper's Figure 6). The two also differ in what the model sees: its
    own numbers when it writes them, and only its top letter under logprobs."
  blocks:
    - {plot: stated_against_logprobs, rows: slope_pairs, shape: speck, columns: stated_alpha logprobs_alpha,
       caption: Each point is a problem.}
    - {table: elicitation_comparison, columns: alpha_stated alpha_logprobs median_stated median_logprobs mean_stated
        mean_logprobs sd_stated sd_logprobs bayes_reference_stated bayes_reference_logprobs n t p_value note,
       caption: "The censored α and per-problem α both ways, with the paper's paired t-test (paper's Table 5)."}

- fold: *paper
  finder: paper.over_k
  title: Number of candidates
  introduction: The correct option among K − 1 distractors, borrowed from other problems where needed (paper's Figure 11).
    With more candidates more values reach the floor, which alone lowers the paper's estimators.
  blocks:
    - {plot: alpha_by_k, rows: ablation_k, where: *three, series: estimator, columns: k alpha, caption: α against K.}
    - {table: ablation_k, columns: k estimator alpha bayes_reference n sd anova_f anova_p bayes_anova_p note,
       caption: "α by K, with the paper's ANOVA. The filtered rows keep problems with R² above 0.3 (paper's Table 6)."}

- fold: *paper
  title: Domains
  introduction: α within each subject (paper's Figure 12). The censored estimator needs 20 informative problems.
  blocks:
    - {chart: domains, where: {estimator: censored}, series: domain, columns: alpha, caption: The censored α by domain.}
    - {table: domains, needs: alpha, columns: domain estimator alpha bayes_reference n sd note, caption: α by domain (paper's Table 7).}

- fold: *paper
  title: Encoding the evidence
  introduction: The same posteriors, scored against evidence that the model never saw (paper's Figure 7). An exact
    Bayesian moves in the same way, so these show how the estimators behave, and nothing about the model.
  blocks:
    - {plot: alpha_by_encoding, rows: ablation_encoding, series: estimator, columns: assumed alpha,
       caption: α against the reliability that the evidence is encoded with.}
    - {table: ablation_encoding, needs: alpha, columns: assumed estimator alpha bayes_reference n r2 note,
       caption: Other strengths (paper's Table 9).}
    - {table: ablation_noise, needs: alpha, columns: flip_rate estimator alpha bayes_reference n r2 mean_kl trend_p note,
       caption: Corrupted endorsements (paper's Table 8).}
    - {table: identifiability, columns: priors condition_number alpha_prior alpha_evidence tau delta_r2 note,
       caption: "Simulated, with no model: τ needs priors that vary (paper's appendix C.3)."}

- fold: *paper
  finder: paper.over_correctness
  title: Calibration
  introduction: "How well each signal tells right answers from wrong ones. The baseline verifier names the correct answer,
    so whatever uses the posterior, α included, has seen it: those rows leak, and cannot guide a real system."
  blocks:
    - {chart: auroc, rows: calibration, where: {is_leaking: false}, series: signal, needs: auroc, columns: auroc,
       caption: How well each signal does before any evidence.}
    - {table: calibration, needs: accuracy, columns: stage signal auroc ece brier accuracy n is_leaking note,
       caption: Signals (paper's Table 10).}
    - {chart: alpha_by_correctness, rows: slope_quantiles, where: {is_whole: false}, series: answer, columns: median,
       caption: Per-problem α by whether the posterior is right. This leaks (paper's Figure 8).}
    - {table: alpha_by_correctness, needs: alpha, columns: stage is_correct estimator alpha bayes_reference n note,
       caption: α by correctness.}

- fold: *paper
  title: The controller
  introduction: What the Belief Geometry Controller would have made of each stored revision. It softens a posterior whose
    own α is above 1.2, and leaves the rest alone.
  blocks:
    - {table: controller_replay, needs: bayes_distance_before, caption: A replay; no model was asked again.,
       columns: n n_rescaled brier_before brier_after bayes_distance_before bayes_distance_after note}

- fold: Every condition
  finder: details.conditions
  title: Every condition
  introduction: The first round of each condition. Where the verifier is never wrong, accuracy afterwards only shows that.
  blocks:
    - {table: headline_conditions, who: Condition, columns: distance accuracy_after give_up_rate,
       caption: "Each condition's first round, with 95% intervals."}
    - {table: profile, rows: profile, needs: estimate, columns: term estimate bayes margin note, caption: The terms of every cell.}
    - {table: base_rates, needs: base_rate_error, who: Condition, columns: base_rate_weight base_rate_error,
       caption: "The weight that the posterior gives the true prior, where Bayes' rule gives 1, and its own prior's distance from that."}
    - {table: profile_comparison, rows: profile_comparison, who: Models, needs: difference,
       columns: quantity difference is_clear n, caption: "Model against model, paired by problem."}
    - {table: contrasts, rows: contrasts, where: {factor: condition}, needs: difference,
       columns: other quantity difference margin is_clear n, caption: "Each condition less the other, paired by problem."}

- fold: Data quality
  finder: details.quality
  title: Data quality
  introduction: A reply that is unusable twice is a fallback. Fallbacks stay out of every fit, and a model with too many is
    excluded. “If filled” is the pooled α had Bayes' rule filled them in, as a check on what that would do.
  blocks:
    - {chart: fallbacks, columns: fallback_rate, caption: Fallback rates (paper's Figure 4).}
    - {table: quality, columns: fallback_rate n_uninformative grid floor chance_accuracy alpha_unfilled alpha_if_filled note,
       caption: Each cell. A grid and a floor of 0 are exact values.}
    - {table: omissions, rows: omissions, columns: what why n, caption: Trials with no revision.}

- fold: Provenance
  finder: details.provenance
  title: Provenance
  blocks:
    - {table: settings, columns: setting value, caption: "Settings, prompts and conditions."}
    - {table: datasets, rows: datasets, columns: source revision n_problems skipped, caption: Datasets.}
    - {table: spending, rows: spending, columns: n_calls prompt_tokens completion_tokens cost_usd n_unpriced charged_usd,
       caption: What this study bought. Replies that another study paid for are not counted.}
