-- One row per cell and estimator, with α for the first revision. The censored estimator gives the headline figure.
with placebos as (
    select study, model, dataset, elicitation, condition, estimator, estimate as placebo
    from estimates
    where study = $study and factor = 'placebo'
),

problem_counts as (
    select
        study, model, dataset, elicitation, condition,
        count(distinct coalesce(content_hash, problem_id)) as n_problems
    from revisions
    left join problems using (study, dataset, problem_id)
    where study = $study
    group by all
)

select
    study, model, dataset, elicitation, condition,
    estimator, estimate as alpha, ci_low, ci_high, r2, n, bayes_reference, placebo, note,
    n / n_problems as share_used
from estimates
inner join problem_counts using (study, model, dataset, elicitation, condition)
left join placebos using (study, model, dataset, elicitation, condition, estimator)
where factor is null and step = 1 and quantity = 'alpha' and estimator in ('censored', 'within', 'pooled')
order by estimates.rowid
