-- One row, with a call's reply if it is stored, and whether a runner or a batch holds the call.
select
    (select reply from calls where call_id = $call_id) as reply,
    exists (select 1 from claims where call_id = $call_id) as is_claimed,
    exists (select 1 from batched_calls where call_id = $call_id) as is_batched
