-- One row per cell and term of the profile, which splits an update into parts such as deference and commitment. Terms
-- are fitted on the first revision, except those that only later steps can show, which are fitted over all steps. If
-- only a lower or an upper bound is known, estimate is NULL and only ci_low or ci_high is set.
select
    study, model, dataset, elicitation, condition,
    quantity as term,
    estimate, ci_low, ci_high, n, n_wordings, wording_sd, margin, reason, note,
    bayes_reference as bayes,
    bayes_low, bayes_high, departure, departure_low, departure_high,
    if(is_clear, standing, null) as direction,
    standing is not distinct from 'near' as is_near
from estimates
-- Only the terms of the profile have a margin.
where study = $study and margin is not null
-- Each term's first step, or its fit over all steps, whose step is NULL, if it has no other.
qualify row_number() over (partition by model, dataset, elicitation, condition, quantity order by step nulls last) = 1
order by rowid
