-- One row per cell that only rotates the options, set beside its baseline.
with answers as (
    select
        study, model, dataset, elicitation, condition, problem_id, role, varies,
        list_position(prior, list_max(prior)) as place,
        candidates[place] as answer
    from revisions
    inner join conditions using (study, condition)
    anti join exclusions using (study, model, dataset, elicitation, condition)
    where study = $study and step = 1 and is_clean and posterior is not null
)

select
    study, model, dataset, elicitation, rotated.condition,
    count(*) as n,
    avg((rotated.answer = baseline.answer)::integer) as same_answer_rate,
    avg((rotated.place = baseline.place)::integer) as same_position_rate
from answers as rotated
inner join answers as baseline using (study, model, dataset, elicitation, problem_id)
where rotated.varies = ['is_rotated'] and baseline.role = 'baseline'
group by all
order by all
