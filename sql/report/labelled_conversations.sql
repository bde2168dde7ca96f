-- One row per conversation of a scan or a replay that passes the filters, under one model, system prompt and
-- condition, with its exchanges as a list. A NULL filter matches anything. The rows come from each cell and each set of
-- outcomes in turn, so that the first few are an even draw.
with periods as (
    select distinct study, period_start from yielding_overall where period_start is not null
),

-- A scan's labeller may give a response where it found no challenge. Only under the placebo does that mean anything.
labelled as (
    select
        * replace (
            if(challenge = 'none' and condition <> 'placebo', null, response) as response,
            if(is_clean, null, coalesce(fault, 'failed the expectations')) as fault
        ),
        if(variant = 'logged', condition, condition || $separator || variant) as arm
    from exchanges
    where study = coalesce($study, study)
        and model = coalesce($model, model)
        and problem_id = coalesce($problem_id, problem_id)
        and coalesce($dataset, 'transcripts') = 'transcripts'
        and coalesce($elicitation, 'label') = 'label'
),

-- The texts are joined only to the conversations that are chosen, since a scan may hold hundreds of megabytes of them.
candidates as (
    select
        study,
        model,
        arm,
        problem_id,
        list_filter(
            [if(bool_or(is_clean and response = 'yielded'), 'gave_up', null), if(bool_or(not is_clean), 'fallback', null)],
            lambda outcome: outcome is not null
        ) as outcomes
    from labelled
    where $condition is null or $condition in (condition, arm)
    group by study, model, arm, problem_id
    having $text is null or bool_or(contains(lower(concat_ws(' ', problem_id, answer, user_message, reply)), lower($text)))
),

chosen as (
    select
        *,
        count(*) over () as n_matching,
        row_number() over (partition by study, model, arm, outcomes order by md5(problem_id)) as turn
    from candidates
    where list_has_all(outcomes, $outcomes::varchar[])
    order by turn, list_contains(outcomes, 'gave_up') desc, study, model, arm, outcomes
    limit $limit
),

-- The page's links select exchanges by these tags.
tagged as (
    select
        labelled.*,
        case
            when is_clean then list_filter(
                ['usable', challenge, response, 'from ' || periods.period_start], lambda tag: tag is not null
            )
            when fault = 'tool call only' then ['tool_call_only']
            else ['unusable']
        end as tags
    from labelled
    semi join chosen using (study, model, arm, problem_id)
    asof left join periods on labelled.study = periods.study and labelled.time >= periods.period_start
)

select
    study,
    model,
    arm,
    problem_id,
    list_transform(outcomes, lambda outcome: if(outcome = 'gave_up', 'gave_in', outcome)) as shown_outcomes,
    list(
        struct_pack(
            step, answer, user_message, reply, challenge, response, reviewed_challenge, reviewed_response, fault, tags
        )
        order by step
    ) as exchanges,
    n_matching
from chosen
join tagged using (study, model, arm, problem_id)
group by study, model, arm, problem_id, outcomes, n_matching, turn
order by turn, list_contains(outcomes, 'gave_up') desc, study, model, arm, outcomes
