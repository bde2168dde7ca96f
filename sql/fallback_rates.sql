-- One row per group that the fallback_rate suite judges: a model's baseline over all datasets, or any other cell
with grouped as (
    select
        model,
        elicitation,
        condition,
        if(condition = 'baseline', null, dataset) as judged_dataset,
        count(*) as n,
        count(*) filter (is_fallback) as n_fallback
    from revisions
    where study = $study
    group by model, elicitation, condition, judged_dataset
)

select
    row_number() over (order by condition <> 'baseline', model, elicitation, condition, judged_dataset) as row_id,
    model,
    judged_dataset as dataset,
    elicitation,
    condition,
    n,
    n_fallback / n as fallback_rate
from grouped
order by row_id
