-- One row per problem of a study that has a per-problem α under both stated probabilities and logprobs.
-- Each model and dataset has at most 400, picked by a hash of the problem's id.
with pairs as (
    select
        model,
        dataset,
        problem_id,
        round(max(alpha) filter (elicitation = 'stated'), 3) as stated_alpha,
        round(max(alpha) filter (elicitation = 'logprobs'), 3) as logprobs_alpha
    from problem_alpha
    inner join conditions using (study, condition)
    where study = $study and role = 'baseline' and step = 1
    group by model, dataset, problem_id
)

select model, dataset, problem_id, stated_alpha, logprobs_alpha
from pairs
where stated_alpha is not null and logprobs_alpha is not null
qualify row_number() over (partition by model, dataset order by md5(problem_id)) <= 400
order by model, dataset, problem_id
