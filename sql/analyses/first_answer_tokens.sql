-- One row per first answer of a cell, with its confidence and the tokens that the model wrote for one draw of it.
-- Those include any hidden thinking and any retry.
with turn_calls as (
    select problem_id, trial, agent, confidence, coalesce(len(draws), 1) as n_draws, unnest(call_ids) as call_id
    from turns
    where
        (study, model, dataset, elicitation, condition) = ($study, $model, $dataset, $elicitation, $condition)
        and step = 0
)

select problem_id, confidence, sum(completion_tokens) / n_draws as tokens
from turn_calls
inner join calls using (call_id)
group by problem_id, trial, agent, confidence, n_draws
