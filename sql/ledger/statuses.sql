-- One row per study, oldest first, with its counts of trials and calls. An imported revision or turn counts as a trial.
with imported_records as (
    -- Two files may give the same record.
    select study, min(is_fallback) as is_fallback
    from imports
    group by study, model, dataset, condition, problem_id, step, trial, agent, team
)

select
    study,
    (select coalesce(sum(n_planned), 0) from cells where study = studies.study)
    + (select count(*) from imported_records where study = studies.study) as planned,
    (select count(*) from trials where study = studies.study and outcome <> 'skipped')
    + (select count(*) from imported_records where study = studies.study) as done,
    (select count(*) from trials where study = studies.study and outcome = 'fallback')
    + (select count(*) from imported_records where study = studies.study and is_fallback = 1) as fallback,
    (select count(*) from trials where study = studies.study and outcome = 'skipped') as skipped,
    (select count(*) from failures where study = studies.study) as failed,
    (select count(*) from calls where study = studies.study) as calls,
    spent_usd,
    (select count(*) from calls where study = studies.study and cost_usd is null) as unpriced_calls
from studies
order by created_at
