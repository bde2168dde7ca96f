-- One row per problem of a study with a per-problem α under both elicitations: at most 1,000 a model and dataset
select model, dataset, round(stated.alpha, 3) as stated_alpha, round(logprobs.alpha, 3) as logprobs_alpha
from (from problem_alpha where elicitation = 'stated' and alpha is not null) as stated
inner join (from problem_alpha where elicitation = 'logprobs' and alpha is not null) as logprobs
    using (study, model, dataset, condition, problem_id, step)
where study = $study and condition = 'baseline'
qualify row_number() over (partition by model, dataset order by md5(problem_id)) <= 1000
order by model, dataset
