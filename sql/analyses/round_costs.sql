-- One row per cell of a study and step, from 1, with the cost of that step. It is NULL if any part of it is unknown.
select
    study, model, dataset, elicitation, condition, step,
    if(count(cost_usd) = count(*), sum(cost_usd), null) as cost_usd
from revisions
where study = $study
group by study, model, dataset, elicitation, condition, step
