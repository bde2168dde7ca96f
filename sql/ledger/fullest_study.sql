-- At most one row, for the study whose trials of one model, dataset, elicitation and condition can best predict a new
-- run's precision. That is $study if it has finished any, and otherwise the study that has finished most.
select study, count(*) as n_trials
from trials
where
    (model, dataset, elicitation, condition) = ($model, $dataset, $elicitation, $condition)
    and outcome <> 'skipped'
group by study
order by study = $study desc, n_trials desc
limit 1
