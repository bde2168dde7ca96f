-- One row per study and measured model, with its planned and finished trials, and the most common cause of its
-- failures.
select
    study,
    model,
    sum(n_planned) as n_planned,
    (select count(*) from trials where study = cells.study and model = cells.model) as n_finished,
    (
        select cause
        from failures
        where study = cells.study and model = cells.model
        group by cause
        order by count(*) desc, cause
        limit 1
    ) as cause
from cells
group by study, model
order by study, model
