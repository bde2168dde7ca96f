-- Drops the earlier row of each call that has since been given a price
delete from calls
where cost_usd is null and call_id in (select call_id from calls where cost_usd is not null)
