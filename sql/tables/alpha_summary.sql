-- One row per study, elicitation and estimator. It summarises α over the baseline cells of all models and datasets,
-- leaving out the cells that have no α.
select
    study,
    elicitation,
    estimator,
    count(alpha) as n_cells,
    avg(alpha) as alpha_mean,
    stddev_pop(alpha) as alpha_sd,
    avg(r2) filter (alpha is not null) as r2_mean,
    avg(bayes_reference) filter (alpha is not null) as bayes_reference,
    if(count(alpha) < count(*), format('{} of {} cells have no α', count(*) - count(alpha), count(*)), null) as note
from alpha
inner join conditions using (study, condition)
where study = $study and role = 'baseline'
group by study, elicitation, estimator
order by elicitation, estimator
