-- Updates one row per problem of a study whose text identifies it, setting its content_hash.
-- Ids that share a hash ask the same question, and count as one problem in every interval.
with normalised_texts as (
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

-- How many problems of the dataset have the same text, and how many different keys they have.
counted_texts as (
    select
        *,
        count(distinct answer) over same_text as n_keys,
        count(*) over same_text as n_with_text
    from normalised_texts
    where question <> ''
    window same_text as (partition by dataset, question, options)
),

-- A text such as "Which is right?" is only an instruction, and the problem itself is in a picture or an earlier
-- message. It gets no hash. We recognise it by having several keys, or by having none and covering most of the dataset.
hashes as (
    select dataset, problem_id, md5(json_array(question, options, answer)::varchar) as content_hash
    from counted_texts
    where n_keys = 1 or (n_keys = 0 and n_with_text <= n_in_dataset / 2)
)

update problems
set content_hash = hashes.content_hash
from hashes
where (problems.study, problems.dataset, problems.problem_id) = ($study, hashes.dataset, hashes.problem_id)
