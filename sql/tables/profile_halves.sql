-- One row per quantity and cell, for checking whether a result depends on the wording. The cell's wordings are split
-- into two halves, a and b, and each half is fitted alone. A cell needs at least 10 wordings, 100 problems and a fit
-- that is bounded on both sides.
select
    study, model, dataset, elicitation, condition,
    quantity, estimate_a, estimate_b, difference, difference_low, difference_high, is_clear, n, reason, note
from contrasts
where study = $study and factor = 'wording'
order by rowid
