-- One row per elicitation, with the number of problems for which a study's model has finished a trial
with asked as (
    select distinct elicitation, dataset, problem_id
    from trials
    where study = $study and model = $model and outcome <> 'skipped'
)

select elicitation, count(*) as n_problems
from asked
group by elicitation
