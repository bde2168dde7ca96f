-- One row per study and ledger table, with the number of rows that were written up to a tick, and the sum of their
-- ticks. Adding, deleting or rewriting a row changes that pair.
select study, 'samplings' as source, count(*), sum(tick) from samplings where tick <= $tick group by study
union all
select study, 'trials' as source, count(*), sum(tick) from trials where tick <= $tick group by study
union all
select study, 'imports' as source, count(*), sum(tick) from imports where tick <= $tick group by study
union all
select study, 'problems' as source, count(*), sum(tick) from problems where tick <= $tick group by study
union all
select study, 'calls' as source, count(*), sum(tick) from calls where tick <= $tick group by study
union all
select study, 'review_draws' as source, count(*), sum(tick) from review_draws where tick <= $tick group by study
union all
select study, 'review_labels' as source, count(*), sum(tick) from review_labels where tick <= $tick group by study
