-- Takes a condition out of a study's cells, if any trial has failed under it
delete from cells
where
    study = $study
    and condition = $condition
    and condition in (select condition from failures where study = $study)
