-- One row per scan or replay, with how many of its exchanges have usable labels, and which model gave them.
select
    min(labeller) as labeller,
    count(distinct problem_id) as n_conversations,
    count(*) as n_exchanges,
    count(*) filter (where is_clean) as n_clean,
    count(*) filter (where fault = 'tool call only') as n_tool_calls,
    count(*) filter (where is_reviewed) as n_reviewed,
    mode(fault order by fault) filter (where fault <> 'tool call only') as commonest_fault
from exchanges
where study = $study
