-- What each turn's calls cost, and so each revision. It stays NULL while any of those calls has no price.
with turn_calls as (
    select
        rowid as turn,
        unnest(call_ids) as call_id
    from turns
    where cost_usd is null
),

costs as (
    select
        turn_calls.turn,
        sum(calls.cost_usd) as cost_usd
    from turn_calls
    left join calls on turn_calls.call_id = calls.call_id
    group by turn_calls.turn
    having count(calls.cost_usd) = count(*)
)

update turns set cost_usd = costs.cost_usd
from costs
where turns.rowid = costs.turn;

update revisions set cost_usd = turns.cost_usd
from turns
where
    revisions.cost_usd is null
    and turns.call_ids is not null
    and (revisions.study, revisions.model, revisions.dataset, revisions.elicitation, revisions.condition)
    = (turns.study, turns.model, turns.dataset, turns.elicitation, turns.condition)
    and (revisions.problem_id, revisions.trial, revisions.agent, revisions.step)
    = (turns.problem_id, turns.trial, turns.agent, turns.step)
