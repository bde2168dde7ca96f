-- One row per condition for which a study holds nothing. There are none while it awaits a batch, which may answer any.
select condition from cells where study = $study and not exists (select 1 from batches where study = $study)
except
select condition from trials where study = $study
except
select condition from verdicts where study = $study
