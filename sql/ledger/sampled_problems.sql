-- One row per model and problem whose solutions a study has sampled
select samplings.model, samplings.dataset, samplings.record, problems.content
from samplings
inner join problems using (study, dataset, problem_id)
where samplings.study = $study
