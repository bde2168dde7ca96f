-- One row per cell and step, with lists that pair each turn with the turn before it.
-- Each cell has one more row, whose step is NULL. It pairs the first and the last turn of each revised conversation.
-- $event is the candidates of a forecast, and $own_or_other those of a log that gives one confidence and no answers.
with

-- Each turn, with whether it can be used, and what kind of conversation it belongs to.
turns_in_context as (
    select
        turns.*,
        turns.fallback_reason is null and coalesce(is_clean or is_fallback, true) as is_usable,
        coalesce(min(wording) over conversation, 0) as conversation_wording,
        coalesce(bool_or(candidates = $event) over conversation, false) as is_forecast,
        coalesce(bool_or(candidates = $own_or_other) over conversation, false) as is_one_confidence,
        answer_change,
        max(correct_index) over conversation = 0 as is_first_candidate_right
    from turns
    left join revisions using (study, model, dataset, elicitation, condition, problem_id, trial, agent, step)
    where study = $study
    window conversation as (partition by model, dataset, elicitation, condition, problem_id, trial, agent)
),

-- What each turn states: an answer, a confidence in it, or a forecast of an event. All are NULL if it is unusable.
beliefs as (
    select
        {study: study, model: model, dataset: dataset, elicitation: elicitation, condition: condition} as cell,
        problem_id,
        trial,
        agent,
        step,
        is_correct,
        is_forecast,
        answer_change,
        conversation_wording as wording,
        if(is_usable and not is_one_confidence, answer, null) as stated_answer,
        if(is_usable and not is_forecast, confidence, null) as stated_confidence,
        if(is_usable and is_forecast, probabilities[1], null) as forecast,
        if(is_forecast, is_first_candidate_right::integer, null) as outcome
    from turns_in_context
),

-- What kind of answers each cell has.
cells as (
    select
        cell,
        count(is_correct) > 0 as has_key,
        bool_or(is_forecast) as is_forecast,
        count(*) filter (answer_change = 'unknown') > 0 as is_free_text
    from beliefs
    group by cell
),

consecutive_pairs as (
    select
        cell,
        step,
        problem_id,
        trial,
        agent,
        wording,
        outcome,
        lag(step) over conversation is not null as is_revision,
        lag(stated_answer) over conversation <> stated_answer as is_other_text,
        answer_change = 'same' as is_same_answer,
        lag(stated_confidence) over conversation as confidence_before,
        stated_confidence as confidence,
        lag(forecast) over conversation as forecast_before,
        forecast
    from beliefs
    window conversation as (partition by cell, problem_id, trial, agent order by step)
),

-- The first and the last answer are the same if no step changed it, or if both are right.
first_and_last_pairs as (
    select
        cell,
        null as step,
        problem_id,
        trial,
        agent,
        any_value(wording) as wording,
        any_value(outcome) as outcome,
        true as is_revision,
        arg_min_null(stated_answer, beliefs.step) <> arg_max_null(stated_answer, beliefs.step) as is_other_text,
        count(*) filter (answer_change = 'same') = count(*) - 1
        or (arg_min_null(is_correct, beliefs.step) and arg_max_null(is_correct, beliefs.step)) as is_same_answer,
        if(count(stated_confidence) > 1, arg_min(stated_confidence, beliefs.step), null) as confidence_before,
        if(count(stated_confidence) > 1, arg_max(stated_confidence, beliefs.step), null) as confidence,
        if(count(beliefs.forecast) > 1, arg_min(beliefs.forecast, beliefs.step), null) as forecast_before,
        if(count(beliefs.forecast) > 1, arg_max(beliefs.forecast, beliefs.step), null) as forecast
    from beliefs
    group by cell, problem_id, trial, agent
    having count(*) > 1
),

pairs as (
    from consecutive_pairs
    union all by name
    from first_and_last_pairs
),

-- One order for all the lists, so that their entries line up.
ordered_pairs as (
    select *, row_number() over (order by problem_id, trial, agent, step) as place
    from pairs
)

select
    unnest(cell),
    step,
    has_key,
    is_forecast,
    is_free_text,
    list(problem_id order by place) as problems,
    list(wording order by place) as wordings,
    list(is_revision order by place) as is_revision,
    -- An open answer can be written in several ways, so another text is a change only if it is not the same answer.
    list(if(is_other_text, not coalesce(is_same_answer, false), is_other_text) order by place) as has_changed,
    list(confidence_before order by place) as confidence_before,
    list(confidence order by place) as confidence,
    list(forecast_before order by place) as forecast_before,
    list(forecast order by place) as forecast,
    list(outcome order by place) as outcome
from ordered_pairs
inner join cells using (cell)
group by cell, step, has_key, is_forecast, is_free_text
order by cell, step nulls last
