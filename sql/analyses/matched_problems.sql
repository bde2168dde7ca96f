-- One row per problem of dataset b whose text is known, for pairing two datasets that are to be compared.
-- It has the id of the same text in dataset a, and whether its own id stands for another problem there.
with problems_a as (
    select *
    from problems
    where (study, dataset) = ($study_a, $dataset_a)
),

first_ids_a as (
    select content_hash, min(problem_id) as id_of_same_text
    from problems_a
    group by content_hash
)

select
    b.problem_id as id_b,
    id_of_same_text,
    -- A value that only one side gives, such as a key, compares as NULL, and does not make them different problems.
    coalesce(
        a.question <> b.question or list_sort(a.options) <> list_sort(b.options) or a.answer <> b.answer, false
    ) as is_id_reused
from problems as b
left join problems_a as a using (problem_id)
left join first_ids_a on b.content_hash = first_ids_a.content_hash
where (b.study, b.dataset) = ($study_b, $dataset_b)
