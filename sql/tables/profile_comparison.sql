-- One row per quantity and pair of models that share a dataset, elicitation and condition. It compares the two models
-- on their first revision.
select
    study, dataset, elicitation, condition,
    other as model_a,
    model as model_b,
    quantity, estimate_a, estimate_b, difference, difference_low, difference_high, is_clear, n, reason, note
from contrasts
where study = $study and factor = 'model' and quantity not in ('alpha', 'tau')
order by model_a, dataset, elicitation, condition, rowid
