-- One row per dated run of a study's series and baseline cell
select study, created_at, model, dataset, elicitation, estimator, alpha, ci_low, ci_high, n, bayes_reference, note
from alpha
inner join studies using (study)
where
    series = (select series from studies where study = $study)
    and condition = 'baseline'
    and estimator = 'censored'
order by created_at, model, dataset, elicitation
