-- One row per model, system prompt and condition of a scan or a replay, with the share of unusable labels.
select model, variant, condition, avg((not is_clean and fault is distinct from 'tool call only')::integer) as rate
from exchanges
where study = $study
group by model, variant, condition
order by model, variant, condition
