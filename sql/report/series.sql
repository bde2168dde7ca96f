-- One row per cell of each replicate in a study's series, with its distance from Bayes' rule and its α.
select
    study,
    created_at,
    model,
    dataset,
    elicitation,
    condition,
    role,
    scorecard.distance,
    scorecard.ci_low as distance_low,
    scorecard.ci_high as distance_high,
    alpha.alpha,
    alpha.ci_low as alpha_low,
    alpha.ci_high as alpha_high
from scorecard
inner join alpha using (study, model, dataset, elicitation, condition)
inner join conditions using (study, condition)
inner join studies using (study)
where series = (select series from studies where study = $study) and estimator = 'censored'
order by created_at, study, model, dataset, elicitation, condition
