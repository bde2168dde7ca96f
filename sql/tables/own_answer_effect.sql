-- One row per quantity and pair of conditions that differ only in whether the model sees its own first answer. Side a
-- is hidden_condition, which hides that answer. Side b is condition, which shows it.
select
    contrasts.study, model, dataset, elicitation,
    other as condition,
    contrasts.condition as hidden_condition,
    -- In `contrasts` the hidden condition is b. Here it is a, so the sides are swapped and the difference is negated.
    contrasts.estimate_b as estimate_a,
    contrasts.estimate_a as estimate_b,
    -contrasts.difference as difference,
    -contrasts.difference_high as difference_low,
    -contrasts.difference_low as difference_high,
    quantity, is_clear, n, reason, note
from contrasts
inner join conditions using (study, condition)
where contrasts.study = $study and factor = 'condition' and is_twin and quantity not in ('alpha', 'tau')
order by contrasts.rowid
