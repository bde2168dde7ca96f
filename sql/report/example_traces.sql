-- One row per cut of one example trace for each model of a study. The example is a trace whose answer at the end
-- differs from its first if there is one, and among those one whose answer changes the fewest times,
-- as near to the middle as may be.
with cuts as (
    select
        turns.*,
        answer <> lag(answer ignore nulls) over (
            partition by model, dataset, elicitation, condition, problem_id order by step
        ) is true as has_changed
    from turns
    inner join conditions using (study, condition)
    where study = $study and list_contains(asks, 'thinking')
),

examples as (
    select model, dataset, elicitation, condition, problem_id
    from cuts
    group by model, dataset, elicitation, condition, problem_id
    having count(answer) > 1
    qualify row_number() over (
        partition by model
        order by
            arg_min(answer, step) = arg_max(answer, step),
            not bool_or(has_changed),
            count(*) filter (has_changed),
            abs(max(trace_share) filter (has_changed) - 0.5),
            dataset, elicitation, condition, problem_id
    ) = 1
),

-- All revisions of a trial have the same candidates.
shown_candidates as (
    select model, dataset, elicitation, condition, problem_id, candidates, correct_index
    from revisions
    where study = $study and step = 1
)

select
    study, model, dataset, elicitation, condition, problem_id, step, question, candidates, correct_index, reasoning,
    thinking_tokens, trace_share, cuts.answer, is_correct, probabilities, has_changed
from cuts
semi join examples using (model, dataset, elicitation, condition, problem_id)
inner join shown_candidates using (model, dataset, elicitation, condition, problem_id)
inner join problems using (study, dataset, problem_id)
order by model, step
