-- One row per cell of a study that has turns but no revision, with the number of its turns.
select model, dataset, elicitation, condition, count(*) as n_turns
from turns
anti join revisions using (study, model, dataset, elicitation, condition)
where study = $study
group by model, dataset, elicitation, condition
order by model, dataset, elicitation, condition
