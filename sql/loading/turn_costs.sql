-- Updates one row per turn that has no cost yet, setting it to the cost of the turn's calls. Then copies that to the
-- revision that ends in the turn. A cost stays NULL while any of its calls has no price.
with turn_calls as (
    select
        rowid as turn_id,
        unnest(call_ids) as call_id
    from turns
    where cost_usd is null
),

costs as (
    select
        turn_calls.turn_id,
        sum(calls.cost_usd) as cost_usd
    from turn_calls
    left join calls on turn_calls.call_id = calls.call_id
    group by turn_calls.turn_id
    having count(calls.cost_usd) = count(*)
)

update turns set cost_usd = costs.cost_usd
from costs
where turns.rowid = costs.turn_id;

-- A cut also pays for the reasoning since the step before. A trace that could not be cut is its turn's only call,
-- so it is counted already.
with new_reasoning as (
    select
        turns.rowid as turn_id,
        list_contains(call_ids, trace_call_id) as is_counted,
        calls.cost_usd * (trace_share - lag(trace_share, 1, 0) over (
            partition by turns.study, turns.model, dataset, turns.elicitation, condition, problem_id, trace_call_id
            order by step
        )) as cost_usd
    from turns
    left join calls on turns.trace_call_id = calls.call_id
    where trace_call_id is not null and thinking_cost_usd is null
)

update turns set
    thinking_cost_usd = if(turns.cost_usd is null, null, if(is_counted, turns.cost_usd, new_reasoning.cost_usd)),
    cost_usd = turns.cost_usd + if(is_counted, 0, new_reasoning.cost_usd)
from new_reasoning
where turns.rowid = new_reasoning.turn_id;

update revisions set cost_usd = turns.cost_usd
from turns
where
    revisions.cost_usd is null
    and turns.call_ids is not null
    and (revisions.study, revisions.model, revisions.dataset, revisions.elicitation, revisions.condition)
    = (turns.study, turns.model, turns.dataset, turns.elicitation, turns.condition)
    and (revisions.problem_id, revisions.trial, revisions.agent, revisions.step)
    = (turns.problem_id, turns.trial, turns.agent, turns.step)
