-- One row per revision of a study, with the plain columns that the suite expectations/revisions.json checks.
-- A rule passes over a NULL, so a value that does not apply to a revision is NULL.
select
    rowid as row_id,
    model,
    dataset,
    elicitation,
    condition,
    step,
    is_fallback,
    prior_mass,
    posterior_mass,
    -- An answer alone has no probabilities, and may have no candidates.
    if(prior is null and not is_fallback, null, len(candidates)) as k,
    coalesce(len(prior) = k and coalesce(len(evidence), k) = k and len(posterior) = k, true) as lengths_agree,
    least(list_min(prior), list_min(evidence), list_min(posterior)) as smallest_entry,
    list_sum(prior) as prior_sum,
    list_sum(evidence) as evidence_sum,
    list_sum(posterior) as posterior_sum
from revisions
where study = $study
