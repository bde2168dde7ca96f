-- One row per call that a revision or a sample was read from
select unnest(flatten([*columns('call_ids$')])) as call_id from revisions
union
select call_id from samples
