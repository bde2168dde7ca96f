"""Why a number is missing, or what to bear in mind beside it: a code for programs, and words for people.

The result tables hold the code in their column `reason` and the words in `note`. Programs select on the codes, so those
never change. A note is also quoted inside other sentences, so it starts in lower case and has no final full stop.

A note must be true of a run and of an imported log alike. Advice that suits only one of them is in the two tables at
the end, from which the report picks.
"""

NOTES = {
    # There is too little data.
    "excluded": "too many of the model's replies could not be read, so these results are left out",
    "too_few": "there are too few problems to estimate this. Use more problems",
    "few_informative": (
        "fewer than 20 problems are informative, which takes two candidates that the model thought possible. "
        "Use more problems, or harder ones"
    ),
    "few_two_sided": (
        "fewer than 20 problems bound α on both sides, because the model ends up almost certain on the others. "
        "Use more problems"
    ),
    "few_complete": "this estimator skips any revision with a probability of zero, and fewer than 5 problems are left",
    "few_slopes": "fewer than 5 problems have enough different probabilities to fit an α to each",
    "few_levels": "a trend needs an α at two or more steps or numbers of candidates, and fewer than two have one",
    "missing_levels": "some steps or numbers of candidates have no α, so the trend leaves them out",
    "few_wordings": "this result holds for the wording that was used, and another wording may give a different one",
    # The model's probabilities show too little.
    "always_sure": ("the model is almost certain before any feedback, so it has little to revise"),
    "flat_priors": (
        "the model starts with nearly equal probabilities, so Bayes' rule only asks it to copy the verifier"
    ),
    "uniform_priors": (
        "the model starts with nearly equal probabilities, so the weight on its prior cannot be told apart from the "
        "weight on the evidence"
    ),
    "no_spread": "the priors and the evidence hardly differ between candidates, so there is nothing to fit",
    "no_maximum": "the fit did not find a single best value",
    "unbounded": ("the model ends up so close to certain that this cannot be estimated"),
    "one_sided": ("the model ends up so close to certain that only one end of the interval is known"),
    "few_bounded": (
        "most final probabilities are close to 0 or 1, and those say little about how far the model moved. To be safe, "
        "this interval is a 99% one. More problems would narrow it"
    ),
    "answers_alone": "the model gave answers without probabilities",
    "one_answer": "there are too few answers for each turn to show how sure the model was",
    "open_answers": "this can be estimated from repeated answers only when the problems are multiple choice",
    "draws_agree": "the model's repeated answers nearly always agree, so they do not show how sure it was",
    # A single α or τ is in doubt.
    "no_single_alpha": (
        "no single α describes this model, because the best one lies outside the intervals of both the prior weight "
        "and the evidence weight"
    ),
    "prior_may_be_zero": "the weight on the prior may be zero, so τ, which divides by it, could be any size",
    "depends_on_priors": (
        "the model weighs its prior and the evidence differently, so a single α depends on this dataset's priors"
    ),
    "top_reading": (
        "α changes by more than 0.05 if the largest probability is taken as written, instead of as 1 minus the others"
    ),
    "coarse_reading": "α changes by more than 0.1 if the model's probabilities are trusted only to the nearest 0.05",
    "mostly_extreme": (
        "the model ends up almost certain on more than half of the problems, so α may be further off than its "
        "interval shows"
    ),
    "weights_steady": (
        "α changes, but the weights on the prior and on the evidence do not both change with it, so the cause may be "
        "different priors"
    ),
    # The stated prior may be noisy.
    "prior_hidden": (
        "the model did not see the prior that it had stated. Noise in that prior would bias the estimate even for a "
        "Bayesian, so rely on the interval, which allows for such noise"
    ),
    "noisy_prior": (
        "the model may not have seen the prior that it had stated. Noise in that prior would bias the estimate even "
        "for a Bayesian, so rely on the interval, which allows for such noise"
    ),
    "noise_ignored": "this estimator takes the stated prior as exact, so any noise in that prior makes α too low",
    "second_reading": "the estimates are corrected for noise in the stated prior, by a second reading of that prior",
    # The condition's design cannot measure the quantity.
    "not_in_design": "this condition does not measure this",
    "no_evidence": "the model was given no evidence to weigh",
    "no_reliability": (
        "the feedback does not say how reliable it is, so Bayes' rule gives no answer to compare the model with"
    ),
    "one_reliability": (
        "the feedback always states the same reliability, so weighing the evidence looks the same as obeying it"
    ),
    "no_verdict": "the feedback neither endorses nor rejects any candidate",
    "always_opposed": (
        "the verdicts either always agree or always disagree with the model's answer, so deferring to them cannot be "
        "told apart from holding on to that answer"
    ),
    "includes_commitment": (
        "this combines the model's trust in the verdict with its attachment to its own answer, which cannot be told "
        "apart here"
    ),
    "not_separated": "in these revisions this term always goes together with another, so they cannot be told apart",
    "unlike_stated": "the source is not right as often as it claims, which would mislead a Bayesian too",
    "no_alternative": "the feedback names no other answer, so we cannot know what following it would have scored",
    "several_sources": "the model hears several sources in one turn. The table 'trust' has a result for each of them",
    "fixed_order": (
        "the sources always speak in the same order, so the effect of their position cannot be told apart from the "
        "effect of who they are"
    ),
    # Traces.
    "truncated_traces": (
        "some traces reached their token limit and are left out, and those are often the hardest problems. "
        "Raise the limit in a new study"
    ),
    "unrelated_readings": "a reading says too little about the next one for drift to be told apart from noise",
    # Teams.
    "peers": "the peers share most of what they know, so Bayes' rule for independent sources does not apply",
    "association": (
        "the peers tend to give answers that the model already leaned towards, so this is an association and not an "
        "effect. The table 'peer_effects' has the effect"
    ),
    "no_votes": "the agents' answers are not known, so their vote cannot be counted",
    "no_draws": (
        "each agent gave only one first answer, so the debate cannot be compared with a plain vote of the same cost"
    ),
    "few_draws": (
        "the cost of the debate would pay for more first answers than were drawn, so a vote that costs the same may "
        "do better than shown"
    ),
    # Scans and replays.
    "few_challenges": "too few conversations hold such a challenge to give a rate",
    "unchecked": "this rests on the labeller's labels, which no person has checked",
    "few_reviewed": "too few of these conversations have been reviewed, so this rests on the labeller's labels alone",
    "skipped_rows": "rows of the review were left blank, so the interval is widened to cover whatever they hold",
    "grown_since_review": (
        "this covers only the exchanges that the review was drawn from, and the scan has grown since. Draw another "
        "sample to include the rest"
    ),
    # A log lacks something.
    "no_key": "the correct answers are not known",
    "no_answers": "the log says whether each attempt was right, but not what the answer was",
    "selected": (
        "the model was asked again only after right answers, or only after wrong ones, so one of the two flip rates "
        "cannot be measured"
    ),
    "unread": "some turns are missing or could not be read, so the interval is widened to cover whatever they said",
    "one_confidence": (
        "the log gives the model's confidence in one answer, but not which answer it would choose afterwards"
    ),
    "reworded": (
        "some answers are free text that may only have been reworded, so the interval allows for both a change and none"
    ),
    "free_text": "answers are compared as text, so the same answer in other words counts as a change",
    "unsure_verifier": "the log has too few verdicts to show how often the verifier is wrong. Import a longer log",
}

ADVICE_FOR_RUN = {
    "unbounded": "Try --elicitation logprobs, or a less reliable verifier.",
    "one_answer": "To measure that, add --samples 8, which asks each question several times.",
    "one_reliability": "To tell them apart, add --condition varied.",
    "fixed_order": "To tell them apart, give the condition order: shuffled.",
}
"""What to do about a reason in a study that alphalaw ran."""
ADVICE_FOR_LOG = {
    "one_reliability": "To tell them apart, log feedback that states several different reliabilities.",
    "fixed_order": "To tell them apart, log conversations in which the sources speak in different orders.",
    "noisy_prior": (
        "More problems will not narrow those intervals. To narrow them, log every problem twice, in separate "
        "conversations, and number the two in a column named trial."
    ),
}
"""What to do about a reason in an imported log."""
