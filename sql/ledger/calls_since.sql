-- One row, with the number of replies that a study has bought after a tick, and the number that have a price
select count(*) as n_calls, count(cost_usd) as n_priced
from calls
where tick > $tick and study = $study
