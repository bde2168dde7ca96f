-- One row per cell that has several steps, and estimator. It shows whether α rises or falls from step to step. For the
-- censored estimator, difference is the change in α along the fitted line, from the first step that has an α to the
-- last.
with

-- The geometric mean of α over the steps, which exists only if every α is positive.
steps as (
    select
        study, model, dataset, elicitation, condition, estimator,
        count(estimate) as n_steps,
        if(min(estimate) > 0 and n_steps > 1, geomean(if(estimate > 0, estimate, null)), null) as geometric_mean,
        case when n_steps < 2 then 'fewer than two steps have an α' end as note
    from estimates
    where study = $study and factor is null and step is not null and quantity = 'alpha'
    group by study, model, dataset, elicitation, condition, estimator
),

changes as (
    from estimates
    where study = $study and quantity = 'change'
)

select
    study, model, dataset, elicitation, condition, estimator, n_steps, geometric_mean,
    slopes.estimate as slope,
    slopes.r2,
    slopes.p_value,
    slopes.bayes_reference,
    changes.estimate as difference,
    changes.ci_low as difference_low,
    changes.ci_high as difference_high,
    coalesce(changes.is_clear, false) as is_clear,
    coalesce(steps.note, changes.note) as note
from estimates as slopes
inner join steps using (study, model, dataset, elicitation, condition, estimator)
left join changes using (study, model, dataset, elicitation, condition, estimator, factor)
where factor = 'step' and slopes.quantity = 'slope'
order by slopes.rowid
