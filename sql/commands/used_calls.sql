-- One row per call that a revision or a sample was read from.
-- The pattern matches `call_ids` and `verifier_call_ids`, and still works on older results that lack the second.
select unnest(flatten([*columns('call_ids$')])) as call_id from revisions
union
select call_id from samples
