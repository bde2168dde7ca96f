-- One row per baseline cell, stage, outcome and estimator, with α fitted separately where the prior or the posterior
-- was correct and where it was wrong. For the censored estimator, difference is α where the prior was correct minus α
-- where it was wrong. Splitting by the posterior selects on the outcome, so that split has only the estimator
-- per_problem.
with changes as (
    select
        study, model, dataset, elicitation, condition, factor, estimator, is_clear,
        estimate as difference, ci_low as difference_low, ci_high as difference_high
    from estimates
    where study = $study and quantity = 'change'
)

select
    study, model, dataset, elicitation,
    factor as stage,
    level::boolean as is_correct,
    factor = 'posterior' as is_leaking,
    estimator, estimate as alpha, ci_low, ci_high, r2, n, bayes_reference, sd, note,
    difference, difference_low, difference_high,
    coalesce(changes.is_clear, false) as is_clear
from estimates
left join changes using (study, model, dataset, elicitation, condition, factor, estimator)
where study = $study and factor in ('prior', 'posterior') and quantity = 'alpha'
order by estimates.rowid
