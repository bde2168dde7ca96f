-- One row, with whether a model only judges in a study, has never answered in any, and has no batch on its way
select
    not exists (select 1 from cells where study = $study and model = $model)
    and not exists (select 1 from calls where model = $model)
    and not exists (select 1 from batches where study = $study and model = $model) as is_silent
