-- One row per baseline cell, domain and estimator, with α for the problems of that domain. A domain is a subject that
-- the dataset gives.
select
    study, model, dataset, elicitation,
    level as domain,
    estimator, estimate as alpha, ci_low, ci_high, r2, n, bayes_reference, sd, note
from estimates
where study = $study and factor = 'domain'
order by rowid
