-- One row per model, system prompt and reason for which exchanges of a scan or a replay have no usable label.
select
    if(variant = 'logged', model, model || ' with ' || variant) as who,
    coalesce(fault, 'failed the expectations') as fault,
    count(*) as n_exchanges
from exchanges
where study = $study and not is_clean
group by all
order by all
