-- Deletes one row per failure of a study whose cell is gone, or whose trial has been finished since.
delete from failures
where study = $study and (
    (model, dataset, elicitation, condition) not in (
        select model, dataset, elicitation, condition from cells where study = $study
    )
    or (model, dataset, elicitation, condition, problem_id) in (
        select model, dataset, elicitation, condition, problem_id from trials where study = $study
    )
)
