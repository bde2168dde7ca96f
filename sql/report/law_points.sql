-- One row per point of the chart of the law: a problem and candidate of one of a study's baseline cells.
-- x is log prior + log evidence, and y is log posterior. Both are centred within their problem, which removes the law's
-- constant. A cell has at most 600 points, and a candidate with a zero probability has none.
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

log_entries as (
    select model, dataset, elicitation, condition, problem_id, is_endorsed, ln(q0) + ln(b) as x, ln(q1) as y
    from entries
    where least(q0, b, q1) > 0
),

headline_alphas as (
    from alpha
    where study = $study and estimator = 'censored'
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
from log_entries
left join headline_alphas using (model, dataset, elicitation, condition)
window problem as (partition by model, dataset, elicitation, problem_id)
qualify
    count(*) over problem > 1
    and row_number() over (partition by model, dataset, elicitation order by md5(problem_id), x) <= 600
order by model, dataset, elicitation
