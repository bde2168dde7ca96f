# The paper's figures, for `alphalaw export paper`. Each entry has the keys of a block in ../sections/sections.yaml, and:
#
#   number          Its number in the paper.
#   experiment      What a study must have run for it. By default that is the baseline condition.
#   only_baseline   Whether `rows` also has rows of other conditions, which are left out.

- number: 1
  kind: plot
  rows: law_points
  series: is_endorsed
  shape: speck
  columns: [centred_x, centred_y]
  caption: The α-law for each model and dataset.
  how_to_read: >-
    Each dot is one candidate of one problem, with the problem's mean taken off both axes. The slope of the fitted line
    is the censored α, which allows for rounding.

- number: 2
  kind: chart
  rows: alpha
  only_baseline: true
  where: {estimator: [censored, pooled]}
  needs: alpha
  series: estimator
  columns: [alpha]
  caption: α across models and datasets.
  how_to_read: Bars are 95% intervals. The pooled estimator is the paper's, and the censored one allows for rounding.

- number: 3
  kind: chart
  rows: slope_quantiles
  where: {is_whole: [true]}
  columns: [median]
  caption: How each model's α varies from problem to problem.
  how_to_read: The dot is the median problem, and the bar holds 90% of the problems.

- number: 4
  kind: chart
  rows: quality
  only_baseline: true
  columns: [fallback_rate]
  caption: The share of revisions with no usable reply.
  how_to_read: A model beyond the limit is left out of the other tables and figures.

- number: 5
  experiment: multistep
  kind: plot
  rows: multistep
  where: {estimator: [censored, per_problem]}
  series: estimator
  columns: [step, alpha]
  caption: α over several revision steps.
  how_to_read: >-
    Bars are 95% intervals. The per-problem estimator is the paper's. It can fall even for an exact Bayesian, so compare
    it with its dashed line. A step with too few informative problems has no censored estimate.

- number: 6
  experiment: logprobs
  kind: plot
  rows: slope_pairs
  shape: speck
  columns: [stated_alpha, logprobs_alpha]
  caption: α from logprobs against α from written probabilities.
  how_to_read: Each dot is one problem. On the dashed line, the two ways of asking agree.

- number: 7
  kind: plot
  rows: ablation_encoding
  where: {estimator: [pooled]}
  columns: [assumed, alpha]
  caption: The pooled α under other encodings of the evidence.
  how_to_read: The model never saw this evidence. The curves describe the estimator, and an exact Bayesian's fall too.

- number: 8
  kind: chart
  rows: slope_quantiles
  where: {is_whole: [false]}
  series: answer
  columns: [median]
  caption: Per-problem α by whether the final answer is right.
  how_to_read: >-
    The dot is the median problem, and the bar holds 90% of the problems. The verdict names the correct answer, so a
    wrong final answer is one that ignored it. Groups of fewer than five problems are not drawn.

- number: 10a
  kind: chart
  rows: alpha
  only_baseline: true
  where: {estimator: [pooled]}
  needs: r2
  columns: [r2]
  caption: How well the law fits.
  how_to_read: The nearer R² is to 1, the better one line describes the model's updates.

- number: 10b
  kind: plot
  rows: slope_histogram
  columns: [bin, share]
  caption: Per-problem α over all models and datasets.
  how_to_read: Bins are 0.1 wide. The dashed line shows how much an exact Bayesian would vary, just from rounding.

- number: 11
  experiment: candidates
  kind: plot
  rows: ablation_k
  where: {estimator: [censored, per_problem_filtered]}
  series: estimator
  columns: [k, alpha]
  caption: α against the number of candidates.
  how_to_read: >-
    Bars are 95% intervals. The filtered per-problem estimator is the paper's. A number of candidates with too few
    informative problems has no censored estimate.

- number: 12
  experiment: domains
  kind: chart
  rows: domains
  where: {estimator: [pooled]}
  needs: alpha
  series: domain
  columns: [alpha, r2]
  caption: The pooled α and its fit in each domain.
  how_to_read: Bars are 95% intervals.
