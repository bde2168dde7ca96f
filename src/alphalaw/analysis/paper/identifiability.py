"""Fill the table `identifiability`, a simulation that shows why τ needs priors that vary.

With uniform priors, `log q0` is constant, so its weight cannot be estimated and neither can τ. The simulated agent is a
noisy Bayesian. No model is involved, and every study gets the same rows.
"""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.law import softmax, verifier_evidence
from alphalaw.stats.revisions import Revisions
from alphalaw.stats.two_coefficients import tau
from alphalaw.store.results.table import TableRow, define_table

N_TRIALS = 300
N_CANDIDATES = 4
NOISE_SD = 0.1
"""The standard deviation of the noise in each log-probability of the posterior."""
RELIABILITY = 0.9
CONCENTRATIONS = {"uniform": None, "near uniform": 5000.0, "dirichlet": 0.5}
"""For each kind of prior, the concentration of the Dirichlet distribution that it is drawn from."""
TABLE = define_table(
    "identifiability",
    "One row per kind of prior, showing that τ can be estimated only if the priors vary. The data are "
    "simulated: 300 trials of a Bayesian with noise of 0.1 in its log-probabilities, fitted by the within "
    "estimator.",
    "study alpha_prior alpha_evidence tau ci_low ci_high condition_number delta_r2 n note",
    priors=(
        "varchar",
        "The kind of prior: uniform, near uniform (Dirichlet with concentration 5,000) or dirichlet "
        "(concentration 0.5).",
    ),
    is_simulated=("boolean", "Always true, because no model is involved."),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield the fit of τ for each kind of prior."""
    generator = np.random.default_rng(0)
    for kind, concentration in CONCENTRATIONS.items():
        # The estimator `within` is least squares with an intercept for each revision.
        fit = tau(_simulate_bayesian(generator, concentration), "within")
        row = {column: value for column, value in vars(fit).items() if column in TABLE.columns}
        yield row | {"study": study_data.study, "priors": kind, "is_simulated": True}


def _simulate_bayesian(generator: np.random.Generator, concentration: float | None) -> Revisions:
    if concentration is None:
        prior = np.full((N_TRIALS, N_CANDIDATES), 1 / N_CANDIDATES)
    else:
        prior = generator.dirichlet([concentration] * N_CANDIDATES, N_TRIALS)
    endorsed = generator.integers(N_CANDIDATES, size=N_TRIALS)
    evidence = np.array([verifier_evidence(N_CANDIDATES, index, RELIABILITY) for index in endorsed])
    posterior = softmax(np.log(prior * evidence) + generator.normal(0, NOISE_SD, prior.shape))
    return Revisions.of(prior, evidence, posterior)


ANALYSIS = Analysis(TABLE, build_rows)
