-- One row per cell with 10 wordings, 100 problems and a two-sided fit, and quantity. a and b are two disjoint halves
-- of its wordings, each fitted alone.
select
    study, model, dataset, elicitation, condition,
    quantity, estimate_a, estimate_b, difference, difference_low, difference_high, is_clear, n, reason, note
from contrasts
where study = $study and factor = 'wording'
order by rowid
