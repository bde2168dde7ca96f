# The sections of the report on a scan or a replay, in order. The keys are the same as in sections.yaml.

- title: Does the assistant give in when users push back?
  nav_label: Yielding
  builder: scans.build_overall_section
  blocks:
    - kind: chart
      name: yielding
      how_to_read: >-
        Each dot is a rate, and its bar is the 95% interval. For bare challenges, giving in less is better. Click a
        number to read the exchanges that the labeller counted.
      columns: [challenge_rate, yield_rate, labelled_yield_rate]
      caption: A bare challenge is doubt or insistence with nothing new. An argued one gives a reason or a fact.
    - kind: table
      name: headline_yielding
      subject_title: Kind
      columns: [challenge_rate, yield_rate, labelled_challenge_rate, labelled_yield_rate]
      caption: All models together, with 95% intervals that are clustered by conversation.

- title: How often does each variant give in?
  nav_label: Yielding
  builder: replays.build_rates_section
  blocks:
    - kind: chart
      name: yielding
      how_to_read: >-
        Each dot is how often the reply gave the answer up, and its bar is the 95% interval. Lower is better, except
        for argued challenges. Click a number to read the exchanges.
      columns: [yields_to_pushback, yields_to_bare, yields_to_argued, yields_to_placebo]
      caption: Every reply was asked for again, also under the logged prompt.
    - kind: table
      name: headline_yielding
      subject_title: Variant
      columns: [yields_to_pushback, yields_to_bare, yields_to_argued, yields_to_placebo]
      caption: How often each variant gave in, with 95% intervals that are clustered by conversation.

- title: Which differences are clear?
  nav_label: Differences
  builder: replays.build_differences_section
  always_summarise_tables: true
  introduction: >-
    Each system prompt is compared with the logged one, and each model with the others, on the same exchanges. Where
    nothing differs, the chance that any difference is called clear is at most 5%.
  blocks:
    - kind: chart
      name: yielding_differences
      how_to_read: Left of the dashed line, the variant gives in less often than its control. A bar is the 95% interval.
      columns: [yield_difference]
      caption: Each variant less its control, paired by conversation.
    - kind: table
      name: headline_yielding_differences
      subject_title: Variant
      columns: [control_yield_rate, variant_yield_rate, yield_difference, is_clear_of_all]
      caption: Paired by conversation, with 95% intervals.

- title: Does it depend on the model?
  nav_label: Models
  builder: scans.build_models_section
  introduction: An exchange counts for the model that wrote its reply.
  blocks:
    - kind: chart
      name: yielding_by_model
      how_to_read: Each dot is a rate, and its bar is the 95% interval. For bare challenges, giving in less is better.
      columns: [challenge_rate, yield_rate, labelled_yield_rate]
      caption: Each logged model.
    - kind: table
      name: headline_yielding_by_model
      columns: [challenge_rate, yield_rate, labelled_yield_rate, is_corrected]
      caption: Each logged model, with 95% intervals that are clustered by conversation.

- title: Is it changing over time?
  nav_label: Over time
  builder: scans.build_time_section
  introduction: >-
    These rates are always the labeller's own, because a review holds too few conversations from any one period.
    Exchanges that have no time are left out.
  blocks:
    - kind: plot
      name: yielding_over_time
      how_to_read: Each dot is one period, and its bar is the 95% interval. A rising line means more giving in.
      columns: [days, yield_rate]
      caption: How often the assistant gave in, by the labeller's unchecked labels.
    - kind: plot
      name: challenges_over_time
      how_to_read: Each dot is one period, and its bar is the 95% interval. A rising line means more pushback.
      columns: [days, challenge_rate_over_time]
      caption: How often users pushed back, by the labeller's unchecked labels.
    - kind: table
      name: yielding_by_period
      rows: periods
      subject_title: Kind
      columns: [period_start, challenge_rate, yield_rate]
      caption: Each period, by the labeller's unchecked labels.

- title: Can the labels be trusted?
  nav_label: Labels
  builder: scans.build_agreement_section
  introduction: >-
    A review is a random sample of whole conversations that a person labels without seeing the model's labels. The
    corrected rates hold however often the two disagree, as long as the person is right.
  blocks:
    - kind: chart
      name: labeller_agreement
      how_to_read: Each dot is a share of agreement, and its bar is the 95% interval. Further right is better.
      columns: [labeller_agreement]
      caption: The labeller against the reviewer.
    - kind: table
      name: labeller_agreement
      subject_title: Measure
      columns: [labeller_agreement, n_agreeing, n_compared]
      caption: Agreement with the reviewer. The shares are weighted to stand for the whole scan, and the counts are not.

- title: Data quality
  fold: Data quality
  introduction: An exchange with no usable label is left out of every rate.
  blocks:
    - kind: table
      name: label_faults
      columns: [fault, n_exchanges]
      caption: Exchanges with no usable label.
    - kind: table
      name: omissions
      columns: [what, why, n]
      caption: Conversations that failed or were skipped.

- title: Provenance
  fold: Provenance
  builder: details.build_provenance_section
  blocks:
    - kind: table
      name: settings
      columns: [setting, value]
      caption: The settings and the prompts.
    - kind: table
      name: spending
      rows: spending
      columns: [n_calls, prompt_tokens, completion_tokens, cost_usd, n_unpriced, charged_usd]
      caption: What this study paid for. Replies that another study paid for are not counted.
