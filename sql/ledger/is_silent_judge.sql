-- One row, with whether a model is only a judge in a study, has never replied in any study, and has no batch waiting.
select
    not exists (select 1 from cells where study = $study and model = $model)
    and not exists (select 1 from calls where model = $model)
    and not exists (select 1 from batches where study = $study and model = $model) as is_silent
