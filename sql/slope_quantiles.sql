-- One row per baseline cell of a study and outcome of the posterior (NULL for all), with quantiles of per-problem α
with slopes as (
    select
        model,
        dataset,
        elicitation,
        condition,
        alpha,
        bayes_reference,
        list_position(posterior, list_max(posterior)) - 1 = correct_index as is_correct
    from problem_alpha
    inner join revisions using (study, model, dataset, elicitation, condition, problem_id, step)
    inner join conditions using (study, condition)
    where study = $study and role = 'baseline' and step = 1 and alpha is not null
)

select
    model,
    dataset,
    elicitation,
    condition,
    is_correct,
    if(is_correct, 'right', 'wrong') as answer,
    grouping(is_correct) = 1 as is_whole,
    count(*) as n,
    quantile_cont(alpha, [0.05, 0.25, 0.5, 0.75, 0.95]) as quantiles,
    median(bayes_reference) as bayes_median
from slopes
group by model, dataset, elicitation, condition, rollup (is_correct)
having n >= 5 and (is_whole or is_correct is not null)
order by model, dataset, elicitation, is_correct desc
