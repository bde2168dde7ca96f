-- At most one row: this study if it has finished trials of the cell, and else the study that has finished most
select study, count(*) as n_trials
from trials
where
    (model, dataset, elicitation, condition) = ($model, $dataset, $elicitation, $condition)
    and outcome <> 'skipped'
group by study
order by study = $study desc, n_trials desc
limit 1
