-- One row per baseline that was run with both stated probabilities and logprobs, on at least 5 problems.
-- `gaps` lists each problem's α under logprobs minus its α under stated probabilities.
select
    study, model, dataset, condition,
    count(*) as n,
    list(logprobs.alpha - stated.alpha order by problem_id) as gaps
from problem_alpha as stated
inner join problem_alpha as logprobs using (study, model, dataset, condition, problem_id, step)
inner join conditions using (study, condition)
where
    study = $study and role = 'baseline' and step = 1
    and (stated.elicitation, logprobs.elicitation) = ('stated', 'logprobs')
    and stated.alpha + logprobs.alpha is not null
group by study, model, dataset, condition
having n >= 5
order by model, dataset
