-- One row per model, stage and cause of a study's failures, the most common first.
select model, stage, cause, count(distinct problem_id) as n_problems
from failures
where study = $study
group by model, stage, cause
order by n_problems desc, model, stage, cause
