-- One row for two cells, $a and $b: how many of their first revisions pair up by problem and trial, and in how many of
-- those pairs both posteriors are the very same stored reply.
select
    count(*) as n_paired,
    count(*) filter (a.posterior_call_id = b.posterior_call_id) as n_shared
from revisions as a
inner join revisions as b using (problem_id, trial, step)
where
    [a.study, a.model, a.dataset, a.elicitation, a.condition] = $a
    and [b.study, b.model, b.dataset, b.elicitation, b.condition] = $b
    and step = 1
    and not (a.is_fallback or b.is_fallback)
