-- One row per study and table, with a summary of the rows that the study had there at a tick
select study, 'samplings' as source, count(*), sum(tick) from samplings where tick <= $tick group by study
union all
select study, 'trials' as source, count(*), sum(tick) from trials where tick <= $tick group by study
union all
select study, 'imports' as source, count(*), sum(tick) from imports where tick <= $tick group by study
union all
select study, 'problems' as source, count(*), sum(tick) from problems where tick <= $tick group by study
union all
select study, 'calls' as source, count(*), sum(tick) from calls where tick <= $tick group by study
