-- At most one row: the study whose trials of a cell say most about this one's. That is itself, if it has any.
select study, count(*) as n_trials
from trials
where
    (model, dataset, elicitation, condition) = ($model, $dataset, $elicitation, $condition)
    and outcome <> 'skipped'
group by study
order by study = $study desc, n_trials desc
limit 1
