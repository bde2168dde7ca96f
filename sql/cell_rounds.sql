-- One row per conversation of a cell, with an entry in each list for step 0 and for each later step of the cell.
-- A conversation keeps its last usable answer. One that was asked again, and never usably, is left out.
with judged as (
    select
        problem_id,
        trial,
        agent,
        -- A log may take up a conversation at a later step.
        if(step = min(step) over (partition by problem_id, trial, agent), 0, step) as place,
        wording,
        answer,
        is_correct,
        is_fallback is not null as is_asked,
        coalesce(is_clean and not is_fallback, false) as is_revised,
        turns.fallback_reason is null and coalesce(is_clean or is_fallback, true) as is_usable
    from turns
    left join revisions using (study, model, dataset, elicitation, condition, problem_id, trial, agent, step)
    where (study, model, dataset, elicitation, condition) = ($study, $model, $dataset, $elicitation, $condition)
),

conversations as (
    select
        problem_id,
        trial,
        agent,
        coalesce(arg_min(wording, place), 0) as wording,
        count(answer) > 0 as has_answers,
        list({ place: place, is_correct: is_correct } order by place) filter (is_usable) as usable,
        list(place) filter (is_revised) as revised
    from judged
    group by problem_id, trial, agent
    having bool_or(is_revised) or not bool_or(is_asked)
)

select
    problem_id,
    trial,
    agent,
    wording,
    has_answers,
    [
        coalesce([turn.is_correct for turn in usable if turn.place <= step][-1]::double, 'nan') for step in steps
    ] as rights,
    [coalesce(step in revised, false) for step in steps] as is_revised
from conversations
cross join (select $steps as steps)
order by problem_id, trial, agent
