-- One row per baseline cell, assumed reliability and least-squares estimator. It shows how α changes if the evidence is
-- encoded with another reliability. The model's posteriors stay as they were, and no model is called again.
select
    study, model, dataset, elicitation,
    level::double as reliability,
    estimator, estimate as alpha, ci_low, ci_high, r2, n, bayes_reference, note
from estimates
where study = $study and factor = 'reliability'
order by model, dataset, elicitation, reliability, rowid
