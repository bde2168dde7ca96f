-- Deletes and returns one row per claim of a runner that has ended.
delete from claims
where runner not in (select runner from runners)
returning call_id, runner, study, model, prompt_tokens, completion_tokens, cost_usd
