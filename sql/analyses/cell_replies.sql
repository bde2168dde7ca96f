-- One row for a cell, with two lists that have an entry for each turn: its problem, and whether it was unusable.
select
    list(problem_id order by problem_id, trial, agent, step) as problems,
    list(fallback_reason is not null order by problem_id, trial, agent, step) as is_unusable
from turns
where (study, model, dataset, elicitation, condition) = ($study, $model, $dataset, $elicitation, $condition)
