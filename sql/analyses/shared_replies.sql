-- One row for two cells: their first revisions of one problem, and how many of those pairs are the very same reply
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
