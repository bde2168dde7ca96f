-- One row per clean exchange of a scan, with the fields of `ExchangeKey`, in the same order as clean_exchanges.sql.
select problem_id, step, split_part(call_ids[1], '-', 1) as version
from exchanges
where study = $study and is_clean
order by problem_id, step
