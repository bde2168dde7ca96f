-- One row per condition for which a study holds nothing. A batch does not say its conditions, so it stands for all.
select condition from cells where study = $study and not exists (select 1 from batches where study = $study)
except
select condition from trials where study = $study
except
select condition from verdicts where study = $study
