-- One row per model and problem for which a study has samples, with their record and the problem itself.
select samplings.model, samplings.dataset, samplings.record, problems.content
from samplings
inner join problems using (study, dataset, problem_id)
where samplings.study = $study
