-- One row per model of a study that has trials left, with the most common cause of its failures.
select model, n_planned - n_finished as n_left, cause
from progress
where study = $study and n_left > 0
order by model
