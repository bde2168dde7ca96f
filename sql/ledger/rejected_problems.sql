-- One row, with the number of a model's problems that stand failed because a request of their own was turned down
select count(distinct problem_id) as n_problems
from failures
where
    study = $study
    and model = $model
    and (cause like 'the request %' or cause like 'the prompt %' or cause like 'the function %')
