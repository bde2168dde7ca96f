-- One row per baseline cell, assumed reliability and least-squares estimator. The posteriors stay as they were.
select
    study, model, dataset, elicitation,
    level::double as reliability,
    estimator, estimate as alpha, ci_low, ci_high, r2, n, bayes_reference, note
from estimates
where study = $study and factor = 'reliability'
order by model, dataset, elicitation, reliability, rowid
