-- One row per clean revision of a cell, with stated probabilities as the model wrote them
select
    problem_id,
    step,
    domain,
    candidates,
    if(elicitation = 'logprobs', prior, [entry * prior_mass for entry in prior]) as written_prior,
    evidence,
    if(elicitation = 'logprobs', posterior, [entry * posterior_mass for entry in posterior]) as written_posterior,
    coalesce(posterior_unlisted, 'nan') as unlisted,
    coalesce(correct_index, -1) as correct,
    coalesce(endorsed_index, -1) as endorsed,
    coalesce(vote_shares, []) as votes
from revisions
left join problems using (study, dataset, problem_id)
where
    (study, model, dataset, elicitation, condition) = ($study, $model, $dataset, $elicitation, $condition)
    and is_clean
    and posterior is not null
order by problem_id, step
