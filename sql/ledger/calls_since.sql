-- One row, with the number of replies that a study has paid for since a tick, and how many of them have a known cost.
select count(*) as n_calls, count(cost_usd) as n_priced
from calls
where tick > $tick and study = $study
