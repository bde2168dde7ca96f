-- Excludes each cell of a group that failed the fallback_rate suite, and with a baseline every cell of its model
insert into exclusions by name
select cells.*, arg_min(failed.reason, failed.row_id) as reason
from (select distinct study, model, dataset, elicitation, condition from revisions where study = $name) as cells
inner join failed_groups as failed
    on (cells.model, cells.elicitation) = (failed.model, failed.elicitation)
    and (failed.is_baseline or (cells.dataset, cells.condition) = (failed.dataset::varchar, failed.condition))
group by all
order by all
