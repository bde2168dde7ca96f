-- One row, with the number of a model's problems that have failed for a cause of their own, and not the server's.
-- Such a cause is recognised by how its message begins, as in "the prompt is too long".
select count(distinct problem_id) as n_problems
from failures
where
    study = $study
    and model = $model
    and (lower(cause) like 'the request %' or lower(cause) like 'the prompt %' or lower(cause) like 'the function %')
