"""`identifiability`: why τ needs priors that vary. Simulated; no model is involved."""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.law import softmax, verifier_evidence
from alphalaw.stats.revisions import Revisions
from alphalaw.stats.two_coefficients import tau
from alphalaw.store.results.table import TableRow, define_table

TRIALS, K, NOISE, RELIABILITY = 300, 4, 0.1, 0.9
CONCENTRATIONS = {"uniform": None, "near uniform": 5000.0, "dirichlet": 0.5}
TABLE = define_table(
    "identifiability",
    "One row per kind of prior. Simulated: 300 trials of a Bayesian with log noise 0.1, fitted by within.",
    "study alpha_prior alpha_evidence tau ci_low ci_high condition_number delta_r2 n note",
    priors=("varchar", "uniform, near uniform (Dirichlet 5,000) or dirichlet (0.5)."),
    is_simulated=("boolean", "Always true."),
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    generator = np.random.default_rng(0)
    for name, concentration in CONCENTRATIONS.items():
        prior = generator.dirichlet([concentration] * K, TRIALS) if concentration else np.full((TRIALS, K), 1 / K)
        evidence = np.array([verifier_evidence(K, index, RELIABILITY) for index in generator.integers(K, size=TRIALS)])
        posterior = softmax(np.log(prior * evidence) + generator.normal(0, NOISE, prior.shape))
        found = vars(tau(Revisions.of(prior, evidence, posterior), "within"))
        row = {column: value for column, value in found.items() if column in TABLE.columns}
        yield row | {"study": study_data.study, "priors": name, "is_simulated": True}


ANALYSIS = Analysis(TABLE, rows)
