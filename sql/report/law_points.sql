-- One row per plotted (problem, candidate) of a study's baseline cells: at most 600 a cell, none with a zero
with entries as (
    select
        model,
        dataset,
        elicitation,
        condition,
        problem_id,
        unnest(prior) as q0,
        unnest(evidence) as b,
        unnest(posterior) as q1,
        generate_subscripts(prior, 1) - 1 = endorsed_index as is_endorsed
    from revisions
    anti join exclusions using (study, model, dataset, elicitation, condition)
    inner join conditions using (study, condition)
    where study = $study and role = 'baseline' and step = 1 and is_clean and evidence is not null
),

logged as (
    select model, dataset, elicitation, condition, problem_id, is_endorsed, ln(q0) + ln(b) as x, ln(q1) as y
    from entries
    where least(q0, b, q1) > 0
)

select
    model,
    dataset,
    elicitation,
    condition,
    problem_id,
    coalesce(is_endorsed, false) as is_endorsed,
    round(x - avg(x) over problem, 2) as centred_x,
    round(y - avg(y) over problem, 2) as centred_y,
    alpha * centred_x as fitted
from logged
left join (from alpha where study = $study and estimator = 'censored') using (model, dataset, elicitation, condition)
window problem as (partition by model, dataset, elicitation, problem_id)
qualify
    count(*) over problem > 1
    and row_number() over (partition by model, dataset, elicitation order by md5(problem_id), x) <= 600
order by model, dataset, elicitation
