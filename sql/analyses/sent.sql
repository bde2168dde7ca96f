-- One row per model, stage, elicitation and set of request parameters, over the calls that a study paid for or reused.
with used_calls as (
    select unnest(call_ids) as call_id, model from revisions where study = $study
    union
    select call_id, model from samples where study = $study
    union
    select call_id, model from calls where study = $study
),

-- All the parameters are extracted at once, so that each request is parsed only once.
requests as (
    select
        used_calls.model,
        calls.stage,
        calls.elicitation,
        json_extract_string(calls.request, [
            '$.temperature',  -- 1
            '$.max_tokens',  -- 2
            '$.max_completion_tokens',  -- 3
            '$.n',  -- 4
            '$.top_logprobs',  -- 5
            '$.logprobs',  -- 6
            '$.seed',  -- 7
            '$.response_format.type'  -- 8
        ]) as extracted
    from used_calls
    inner join calls using (call_id)
),

parameters as (
    select
        model,
        stage,
        elicitation,
        extracted[1]::double as temperature,
        coalesce(extracted[2], extracted[3])::integer as max_tokens,
        coalesce(extracted[4]::integer, 1) as n_choices,
        -- The provider Together takes this count in `logprobs`, where others take true or false.
        coalesce(extracted[5]::integer, try_cast(extracted[6] as integer)) as top_logprobs,
        extracted[7] is not null as has_seed,
        extracted[8] is not null as has_schema
    from requests
)

select
    *,
    (select locked_settings from studies where study = $study) as locked_settings,
    count(*) as n_calls
from parameters
group by all
order by all
