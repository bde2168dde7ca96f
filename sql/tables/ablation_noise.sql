-- One row per baseline cell, flip rate and least-squares estimator. The posteriors stay as they were.
select
    study, model, dataset, elicitation,
    level::double as flip_rate,
    estimator, estimate as alpha, ci_low, ci_high, r2, n, bayes_reference, note,
    max(estimate) filter (quantity = 'mean_kl') over (partition by model, dataset, elicitation, level) as mean_kl,
    max(p_value) over (partition by model, dataset, elicitation, estimator) as trend_p
from estimates
where study = $study and factor = 'flip_rate'
qualify quantity = 'alpha'
order by model, dataset, elicitation, flip_rate, rowid
