-- One row, with the dollars that a study's calls and charges add up to, and the running total in its own row.
select
    (select coalesce(sum(cost_usd), 0) from calls where study = $study)
    + (select coalesce(sum(cost_usd), 0) from charges where study = $study) as paid_usd,
    spent_usd
from studies
where study = $study
