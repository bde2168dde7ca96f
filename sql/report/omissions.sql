-- One row per model, dataset and reason for which trials of a study have failed or were skipped, the most common first.
select model, dataset, 'failed at ' || stage as what, cause as why, count(*) as n
from failures
where study = $study
group by model, dataset, what, why
union all
select model, dataset, 'skipped' as what, reason as why, count(*) as n
from skips
where study = $study
group by model, dataset, why
order by n desc, model, dataset, why
