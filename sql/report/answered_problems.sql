-- One row per dataset of a study, with the number of problems that have any turn. A repeated question counts once.
select dataset, count(distinct coalesce(content_hash, problem_id)) as n_problems
from turns
left join problems using (study, dataset, problem_id)
where study = $study
group by dataset
