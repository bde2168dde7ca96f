-- One row per clean revision of a cell under any of these conditions, with probabilities as the model wrote them
select
    problem_id,
    step,
    domain,
    candidates,
    if(elicitation = 'logprobs', prior, [entry * prior_mass for entry in prior]) as written_prior,
    coalesce(evidence, [1 / len(prior) for entry in prior]) as even_unless_stated,
    evidence is not null as has_evidence,
    coalesce(other_evidence, []) as other_evidence,
    if(elicitation = 'logprobs', posterior, [entry * posterior_mass for entry in posterior]) as written_posterior,
    coalesce(posterior_unlisted, 'nan') as unlisted,
    coalesce(correct_index, -1) as correct,
    coalesce(endorsed_index, -1) as endorsed,
    coalesce(rejected_index, -1) as rejected,
    coalesce(is_pass_fail, false) as is_pass_fail,
    coalesce(is_prior_hidden, false) as is_prior_hidden,
    coalesce(wording, 0) as wording,
    -- A log may give its evidence as likelihoods alone.
    coalesce(reliability, if(other_evidence is null, round(evidence[endorsed_index + 1], 6), null), 'nan')
    as reliability,
    [coalesce(true_prior[list_position(options, candidate)], 'nan') for candidate in candidates] as true_prior,
    coalesce(vote_shares, []) as votes
from revisions
left join problems using (study, dataset, problem_id)
where
    (study, model, dataset, elicitation) = ($study, $model, $dataset, $elicitation)
    and condition in $condition
    and is_clean
    and posterior is not null
order by problem_id, step, revisions.rowid
