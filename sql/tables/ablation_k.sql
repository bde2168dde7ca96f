-- One row per model, dataset, elicitation, number of candidates (K) and estimator. It shows whether α depends on K. The
-- estimator per_problem_filtered keeps only the slopes whose r2 is above 0.3. For the censored estimator, difference is
-- the change in α from the smallest K to the largest, along a line fitted in log K.
with

-- The tests of whether α depends on K, with one row per estimator.
tests as (
    select
        study, model, dataset, elicitation, estimator,
        max(estimate) filter (quantity = 'change') as difference,
        max(ci_low) as difference_low,
        max(ci_high) as difference_high,
        bool_or(is_clear) as is_clear,
        max(estimate) filter (quantity = 'anova_f') as anova_f,
        max(p_value) filter (quantity = 'anova_f') as anova_p,
        max(p_value) filter (quantity = 'bayes_anova_f') as bayes_anova_p,
        max(note) as note
    from estimates
    where study = $study and factor = 'k'
    group by all
)

select
    study, model, dataset, elicitation, k,
    estimator, estimate as alpha, ci_low, ci_high, r2, n, bayes_reference, sd,
    difference, difference_low, difference_high, anova_f, anova_p, bayes_anova_p,
    coalesce(tests.is_clear, false) as is_clear,
    coalesce(tests.note, estimates.note) as note
from estimates
inner join conditions using (study, condition)
left join tests using (study, model, dataset, elicitation, estimator)
where study = $study and varies = ['k'] and factor is null and quantity = 'alpha'
order by model, dataset, elicitation, min(estimates.rowid) over (partition by estimator), k
