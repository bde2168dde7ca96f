-- One row per baseline cell, flip rate and least-squares estimator. It shows how α changes if that share of the
-- recorded verdicts is corrupted before the fit. The model's posteriors stay as they were, and no model is called
-- again.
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
