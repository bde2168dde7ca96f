-- Inserts one row per cell that is excluded because its group failed the fallback_rate suite.
-- `failed_groups` holds the failing rows of fallback_rates.sql, each with a reason. A failed baseline excludes every
-- cell of its model and elicitation. $name is the study.
insert into exclusions by name
with cells as (
    select distinct study, model, dataset, elicitation, condition
    from revisions
    where study = $name
)

-- Baselines have the lowest row ids, so a cell that fails in both ways gets the baseline's reason.
select cells.*, arg_min(failed.reason, failed.row_id) as reason
from cells
inner join failed_groups as failed
    on (cells.model, cells.elicitation) = (failed.model, failed.elicitation)
    and (failed.is_baseline or (cells.dataset, cells.condition) = (failed.dataset::varchar, failed.condition))
group by cells.study, cells.model, cells.dataset, cells.elicitation, cells.condition
order by cells.study, cells.model, cells.dataset, cells.elicitation, cells.condition
