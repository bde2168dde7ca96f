-- One row per elicitation, with the number of problems for which one model of a study has finished a trial.
with finished_problems as (
    select distinct elicitation, dataset, problem_id
    from trials
    where study = $study and model = $model and outcome <> 'skipped'
)

select elicitation, count(*) as n_problems
from finished_problems
group by elicitation
