-- One row per baseline cell of a study and outcome of the posterior, with quantiles of per-problem α.
-- Each cell has one more row over both outcomes, in which is_whole is true. Rows with under 5 problems are left out.
with slopes as (
    select model, dataset, elicitation, condition, alpha, bayes_reference, is_correct
    from problem_alpha
    inner join turns using (study, model, dataset, elicitation, condition, problem_id, trial, agent, step)
    inner join conditions using (study, condition)
    where study = $study and role = 'baseline' and step = 1 and alpha is not null
)

select
    model,
    dataset,
    elicitation,
    condition,
    if(is_correct, 'right', 'wrong') as answer,
    grouping(is_correct) = 1 as is_whole,
    count(*) as n,
    median(alpha) as median,
    quantile_cont(alpha, 0.05) as median_low,
    quantile_cont(alpha, 0.95) as median_high,
    quantile_cont(alpha, [0.25, 0.75]) as median_band,
    median(bayes_reference) as bayes_reference
from slopes
group by model, dataset, elicitation, condition, rollup (is_correct)
having n >= 5 and (is_whole or is_correct is not null)
order by model, dataset, elicitation, is_correct desc
