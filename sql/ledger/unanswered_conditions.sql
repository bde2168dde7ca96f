-- One row per condition for which a study has no finished trial and no verdict.
-- There are none while the study waits for a batch, since that may hold replies for any condition.
select condition from cells where study = $study and not exists (select 1 from batches where study = $study)
except
select condition from trials where study = $study
except
select condition from verdicts where study = $study
