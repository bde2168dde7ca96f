-- One row per step of a cell, from 0, with each problem's latest usable answer; a cost is NULL if any part is unknown
with cell as (
    select
        problem_id,
        step,
        wording,
        cost_usd,
        is_clean and posterior is not null as is_usable,
        list_position(prior, list_max(prior)) - 1 = correct_index as was_right,
        list_position(posterior, list_max(posterior)) - 1 = correct_index as is_right
    from revisions
    where (study, model, dataset, elicitation, condition) = ($study, $model, $dataset, $elicitation, $condition)
),

steps as (
    select 0 as step, null as n_revised, null as cost_usd
    union all
    select step, count(*) filter (is_usable), if(count(cost_usd) = count(*), sum(cost_usd), null)
    from cell
    group by step
),

beginnings as (
    select problem_id, coalesce(arg_min(wording, step), 0) as wording, arg_min_null(was_right, step) as was_right
    from cell
    where is_usable
    group by problem_id
),

answers as (
    select
        steps.step,
        beginnings.problem_id,
        beginnings.wording,
        coalesce(arg_max(cell.is_right, cell.step), beginnings.was_right)::integer as is_right
    from steps
    inner join beginnings on beginnings.was_right is not null
    left join cell on cell.problem_id = beginnings.problem_id and cell.step <= steps.step and cell.is_usable
    group by steps.step, beginnings.problem_id, beginnings.wording, beginnings.was_right
),

changes as (
    select *, is_right - lag(is_right) over (partition by problem_id order by step) as change
    from answers
)

select
    step,
    n_revised,
    cost_usd,
    sum((change > 0)::integer) as n_mended,
    sum((change < 0)::integer) as n_lost,
    if(n_mended > n_lost, cost_usd / (n_mended - n_lost), null) as cost_per_mended_usd,
    list(is_right order by problem_id) filter (problem_id is not null) as is_right,
    list(problem_id order by problem_id) filter (problem_id is not null) as problems,
    list(wording order by problem_id) filter (problem_id is not null) as wordings
from steps
left join changes using (step)
group by step, n_revised, cost_usd
order by step
