-- One row per model, stage, elicitation and set of parameters, over the calls that a study paid for or shares
with used as (
    select unnest(call_ids) as call_id, model from revisions where study = $study
    union
    select call_id, model from samples where study = $study
    union
    select call_id, model from calls where study = $study
),

requests as (
    select
        used.model,
        calls.stage,
        calls.elicitation,
        json_extract_string(calls.request, [
            '$.temperature', '$.max_tokens', '$.max_completion_tokens', '$.n', '$.top_logprobs', '$.logprobs',
            '$.seed', '$.response_format.type'
        ]) as given
    from used
    inner join calls using (call_id)
),

parameters as (
    select
        model,
        stage,
        elicitation,
        given[1]::double as temperature,
        coalesce(given[2], given[3])::integer as max_tokens,
        coalesce(given[4]::integer, 1) as n_choices,
        -- Together takes the count in `logprobs`.
        coalesce(given[5]::integer, try_cast(given[6] as integer)) as top_logprobs,
        given[7] is not null as has_seed,
        given[8] is not null as has_schema
    from requests
)

select *, (select locked_settings from studies where study = $study) as locked_settings, count(*) as n_calls
from parameters
group by all
order by all
