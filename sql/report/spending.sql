-- One row per model that a study paid for, with its calls, tokens and cost.
select
    model,
    count(*) as n_calls,
    sum(prompt_tokens) as prompt_tokens,
    sum(completion_tokens) as completion_tokens,
    sum(cost_usd) as cost_usd,
    count(*) - count(cost_usd) as n_unpriced,
    (select sum(cost_usd) from charges where study = $study and charges.model = calls.model) as charged_usd
from calls
where study = $study
group by model
order by model
