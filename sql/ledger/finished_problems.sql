-- One row per model, condition and problem that a study has finished or imported, and whether the result is usable.
select model, condition, problem_id, outcome = 'done' as is_usable
from trials
where study = $study
union
select model, condition, problem_id, true as is_usable
from imports
where study = $study and is_fallback = 0
