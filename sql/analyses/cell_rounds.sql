-- One row per turn of a cell, with its conversation's number, from 0. is_right is NaN where the turn was not graded.
with cell_turns as (
    select
        problem_id,
        trial,
        agent,
        -- A log may begin a conversation at a later step. Its first turn still counts as step 0.
        if(step = min(step) over (partition by problem_id, trial, agent), 0, step) as step,
        wording,
        answer,
        is_correct,
        turns.fallback_reason is null and coalesce(is_clean or is_fallback, true) as is_read
    from turns
    left join revisions using (study, model, dataset, elicitation, condition, problem_id, trial, agent, step)
    where (study, model, dataset, elicitation, condition) = ($study, $model, $dataset, $elicitation, $condition)
),

-- A conversation that was read but never graded has no key, and is left out. One that was never read may have a key, so
-- it stays.
conversations as (
    select
        problem_id,
        trial,
        agent,
        row_number() over (order by problem_id, trial, agent) - 1 as conversation,
        coalesce(arg_min(wording, step), 0) as wording
    from cell_turns
    group by problem_id, trial, agent
    having bool_or(is_read and is_correct is not null) or not bool_or(is_read)
)

select
    conversation,
    problem_id,
    conversations.wording,
    step,
    answer is not null as has_answer,
    coalesce(if(is_read, is_correct::double, null), 'nan') as is_right
from cell_turns
inner join conversations using (problem_id, trial, agent)
order by conversation, step
