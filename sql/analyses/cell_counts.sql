-- One row per cell of a study that has revisions, with its counts, any reason to exclude it, and its condition's
-- factors.
-- `widest` is the largest number of candidates.
with revision_counts as (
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

select revision_counts.*, exclusions.reason as exclusion, conditions.* exclude (study, condition)
from revision_counts
inner join conditions using (study, condition)
left join exclusions using (study, model, dataset, elicitation, condition)
order by model, dataset, elicitation, condition
