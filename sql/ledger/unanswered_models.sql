-- One row per measured model for which a study holds nothing, and awaits nothing
select model from cells where study = $study
except
select model from trials where study = $study
except
select model from samplings where study = $study
except
select model from calls where study = $study
except
select model from batches where study = $study
