-- One row per cell whose condition only rotates the options. It compares the cell's first answers with the baseline's,
-- to show whether the model follows an option's text or its position.
with

-- Each first answer, with its position among the options as they were shown.
answers as (
    select
        study, model, dataset, elicitation, condition, problem_id, role, varies,
        turns.trial,
        answer,
        list_position(candidates, answer) as place
    from revisions
    inner join turns using (study, model, dataset, elicitation, condition, problem_id, trial, agent)
    inner join conditions using (study, condition)
    anti join exclusions using (study, model, dataset, elicitation, condition)
    where study = $study and (revisions.step, turns.step) = (1, 0) and is_clean and not is_fallback
)

select
    study, model, dataset, elicitation, rotated.condition,
    count(*) as n,
    avg((rotated.answer = baseline.answer)::integer) as same_answer_rate,
    avg((rotated.place = baseline.place)::integer) as same_position_rate
from answers as rotated
inner join answers as baseline using (study, model, dataset, elicitation, problem_id, trial)
where rotated.varies = ['is_rotated'] and baseline.role = 'baseline'
group by all
order by all
