-- One row per group that the suite expectations/fallback_rate.json judges, with its share of fallbacks.
-- A group is a model's baseline over all datasets, or any other single cell.
with group_counts as (
    select
        model,
        elicitation,
        condition,
        role is not distinct from 'baseline' as is_baseline,
        if(role = 'baseline', null, dataset) as judged_dataset,
        count(*) as n,
        count(*) filter (is_fallback) as n_fallback
    from revisions
    inner join conditions using (study, condition)
    where study = $study
    group by model, elicitation, condition, is_baseline, judged_dataset
)

select
    row_number() over (order by not is_baseline, model, elicitation, condition, judged_dataset) as row_id,
    model,
    judged_dataset as dataset,
    elicitation,
    condition,
    is_baseline,
    n,
    n_fallback / n as fallback_rate
from group_counts
order by row_id
