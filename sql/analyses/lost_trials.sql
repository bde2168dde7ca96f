-- One row per cell of a study, with its number of trials and how many of those are lost. A trial is lost if the model
-- refused or could not be read before it had revised once, if none of its samples gave an answer, or if a call failed.
-- A trial that was skipped only because its condition does not apply to its problem is not counted at all.
with outcomes as (
    select
        study, model, dataset, elicitation, condition, problem_id, trial,
        fallback_reason is not null and step <= 1 as is_lost
    from turns
    union all
    -- Only a run has failures and skips, and each of its problems has the one trial '0'.
    select study, model, dataset, elicitation, condition, problem_id, '0', true
    from failures
    union all
    select study, model, dataset, elicitation, condition, problem_id, '0', true
    from skips
    -- protocol/candidates.py gives this reason.
    where reason = 'no sample gave an answer'
),

trials as (
    select study, model, dataset, elicitation, condition, bool_or(is_lost) as is_lost
    from outcomes
    where study = $study
    group by study, model, dataset, elicitation, condition, problem_id, trial
)

select study, model, dataset, elicitation, condition, count(*) as n_trials, count(*) filter (is_lost) as n_lost
from trials
group by study, model, dataset, elicitation, condition
order by model, dataset, elicitation, condition
