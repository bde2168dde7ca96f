-- One row per problem id of a study that asks the same question as an earlier id, with the first id that asks it.
select dataset, problem_id, min(problem_id) over (partition by dataset, content_hash) as first_id
from problems
where study = $study and content_hash is not null
qualify first_id <> problem_id
