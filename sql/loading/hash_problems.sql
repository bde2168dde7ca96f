-- Sets content_hash for each problem of a study whose text tells which problem it is
with texts as (
    select
        dataset,
        problem_id,
        trim(regexp_replace(question, '\s+', ' ', 'g')) as question,
        -- Options are often shuffled from one run to the next.
        list_sort(options) as options,
        answer,
        count(*) over (partition by dataset) as n_in_dataset
    from problems
    where study = $study
),

shared_texts as (
    select
        *,
        count(distinct answer) over same_text as n_keys,
        count(*) over same_text as n_with_text
    from texts
    where question <> ''
    window same_text as (partition by dataset, question, options)
),

-- A text such as "Which is right?" is an instruction, and the problem itself is in a picture or an earlier message.
-- That shows where the same text has several keys, or has no key and stands for most of the dataset.
hashed as (
    select dataset, problem_id, md5(json_array(question, options, answer)::varchar) as content_hash
    from shared_texts
    where n_keys = 1 or (n_keys = 0 and n_with_text <= n_in_dataset / 2)
)

update problems
set content_hash = hashed.content_hash
from hashed
where (problems.study, problems.dataset, problems.problem_id) = ($study, hashed.dataset, hashed.problem_id)
