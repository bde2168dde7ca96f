-- One row per cell of a study that has revisions, with its condition's factors
with counted as (
    select
        study,
        model,
        dataset,
        elicitation,
        condition,
        count(*) as n,
        count(*) filter (is_fallback) as n_fallback,
        count(*) filter (is_clean) as n_clean,
        max(len(candidates)) as widest,
        list_sort(list(distinct step)) as step_numbers,
        to_json(histogram(fallback_reason)) as fallback_reasons
    from revisions
    where study = $study
    group by study, model, dataset, elicitation, condition
)

select counted.*, exclusions.reason as exclusion, conditions.* exclude (study, condition)
from counted
inner join conditions using (study, condition)
left join exclusions using (study, model, dataset, elicitation, condition)
order by model, dataset, elicitation, condition
