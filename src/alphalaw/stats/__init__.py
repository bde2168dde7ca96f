"""The law, its estimators and their intervals, as functions of plain arrays. `analysis` calls them for each cell.

The law and the data
    law.py                The α-law itself, and what happens when it is applied again and again.
    revisions.py          `Revisions`: the priors, evidence and posteriors that every estimator reads.
    resolution.py         The grids and the floor with which a model writes its probabilities.
    censoring.py          The interval that each written probability was rounded from.
    bayes_reference.py    What an exact Bayesian would have written.

Estimators
    censored.py           The headline α. Start here.
    least_squares.py      The `pooled` and `within` α, and the slope of each problem.
    two_coefficients.py   Separate weights on the prior and the evidence, and their ratio τ.
    regression.py         The censored regression on any terms, which the profile uses.
    separability.py       Which terms of a regression the data can tell apart.
    likelihood/           The likelihood behind every censored fit.
    choice_regression.py  The same terms from counted answers, where there are no probabilities.
    prior_noise.py        Wider intervals where the stated prior may be noisy.
    instrument.py         A correction for that noise, from a second reading of the prior.
    corrected_rate.py     A rate from a model's labels, corrected by a person's review of a random sample.
    distance.py           How far a posterior is from Bayes' rule.
    scoring.py            The Brier score and the log loss.
    controller.py         The paper's controller, which damps a revision that overshoots.

Results and their uncertainty
    measure.py            `Measure`: an estimate with its interval, or the reason why there is none.
    estimate.py           `Estimate`: the simpler form in which the library returns α.
    drift.py              Whether a belief predicts its own next move along a chain of thought.
    influence.py          How far each problem moves an estimate, from which intervals are made.
    means.py              Means and shares as measures.
    combining.py          Sums, differences and other functions of measures.
    multiple_testing.py   Which of many estimates may be said to differ from zero.
    reasons.py            The code and the sentence for each reason.

Docstrings give the shape of each array. n is the number of revisions, K the most candidates that any of them has, and
p the number of terms in a regression. A revision with fewer than K candidates is padded with NaN. In formulas, q0 is
the prior, b the evidence, q1 the posterior, and c the constant that makes q1 add up to 1.

`import alphalaw` loads most of this package and must stay quick, so scipy and statsmodels are imported where used.
"""
