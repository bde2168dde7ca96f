-- One row per problem id that two studies use for different problems
select problem_id
from problems as a
inner join problems as b using (problem_id)
where
    (a.study, a.dataset, b.study, b.dataset) = ($study_a, $dataset_a, $study_b, $dataset_b)
    and (a.question, a.options, a.answer) is distinct from (b.question, b.options, b.answer)
