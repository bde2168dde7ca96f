-- Deletes one row per cell that a study has under a condition, if any trial has failed under that condition.
delete from cells
where
    study = $study
    and condition = $condition
    and condition in (select condition from failures where study = $study)
