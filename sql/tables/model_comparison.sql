-- One row per pair of models whose baselines share a dataset and an elicitation. difference is alpha_b minus alpha_a.
select
    study, dataset, elicitation,
    other as model_a,
    model as model_b,
    alphas.estimate_a as alpha_a,
    alphas.estimate_b as alpha_b,
    alphas.difference, alphas.difference_low, alphas.difference_high, alphas.is_clear, alphas.n, alphas.note,
    taus.estimate_a as tau_a,
    taus.estimate_b as tau_b,
    taus.difference as tau_difference,
    taus.difference_low as tau_difference_low,
    taus.difference_high as tau_difference_high
from contrasts as alphas
inner join contrasts as taus using (study, model, dataset, elicitation, condition, factor, other)
where study = $study and factor = 'model' and alphas.quantity = 'alpha' and taus.quantity = 'tau'
order by model_a, dataset, elicitation, model_b
