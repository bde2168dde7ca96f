-- One row per cell that has several steps, estimator and step, with α for the revision at that step.
with

-- The spread of per-problem α and the accuracy at each step, in the cells that have more than one step.
steps as (
    select
        study, model, dataset, elicitation, condition, step,
        quantile_cont(alpha, [0.025, 0.975]) as spread,
        avg(is_correct::integer) filter (problem_alpha.bayes_distance is not null) as accuracy
    from turns
    left join problem_alpha using (study, model, dataset, elicitation, condition, problem_id, trial, agent, step)
    where study = $study
    group by study, model, dataset, elicitation, condition, step
    qualify max(step) over (partition by model, dataset, elicitation, condition) > 1
)

select
    study, model, dataset, elicitation, condition, step,
    estimator, estimate as alpha, ci_low, ci_high, r2, n, bayes_reference, sd, accuracy, note,
    case when estimator = 'per_problem' and estimate is not null then spread[1] end as spread_low,
    case when estimator = 'per_problem' and estimate is not null then spread[2] end as spread_high
from estimates
inner join steps using (study, model, dataset, elicitation, condition, step)
where factor is null and quantity = 'alpha' and estimator <> 'per_problem_filtered'
order by estimates.rowid
