-- One row per cell of a study and value of thinking_share, with its problems and their mean tokens of reasoning.
select
    study, model, dataset, elicitation, condition, thinking_share,
    list(problem_id) as problem_ids,
    avg(thinking_tokens) filter (turns.fallback_reason is null) as thinking_tokens
from revisions
inner join turns using (study, model, dataset, elicitation, condition, problem_id, trial, agent)
where study = $study and thinking_share is not null and revisions.step = 1 and turns.step = 0
group by study, model, dataset, elicitation, condition, thinking_share
order by model, dataset, elicitation, condition, thinking_share
