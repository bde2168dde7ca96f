-- One row per model of a study that has no clean revision, with the most common cause of that.
with causes as (
    select model, 'skipped' as outcome, reason as cause from skips where study = $study
    union all
    select model, 'unusable' as outcome, fallback_reason as cause from revisions where study = $study and is_fallback
    union all
    select model, 'rejected' as outcome, 'see the table validations' as cause
    from revisions
    where study = $study and not is_fallback and not is_clean
),

models_with_data as (
    select model from revisions where study = $study and is_clean and not is_fallback
)

select model, outcome, cause, count(*) as n
from causes
anti join models_with_data using (model)
group by model, outcome, cause
qualify row_number() over (partition by model order by n desc, cause) = 1
order by model
