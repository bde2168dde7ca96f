-- One row per first-step fallback of a cell that has evidence. If the prior was unusable too, a uniform one stands in.
select
    problem_id,
    coalesce(prior, [1 / len(evidence) for entry in evidence]) as filled_prior,
    evidence
from revisions
where
    (study, model, dataset, elicitation, condition) = ($study, $model, $dataset, $elicitation, $condition)
    and step = 1
    and is_fallback
    and evidence is not null
order by problem_id
