-- One row per measured model for which a study has no trial, no samples, no reply and no batch waiting.
select model from cells where study = $study
except
select model from trials where study = $study
except
select model from samplings where study = $study
except
select model from calls where study = $study
except
select model from batches where study = $study
