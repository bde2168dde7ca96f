-- One row per cell and estimator, with the paper's fit of separate coefficients for the prior and the evidence, on the
-- first revision. alpha_prior also picks up any extra weight that the model gives to its own answer. ci_low and ci_high
-- are the 95% interval of tau, by Fieller's method for a ratio.
select
    study, model, dataset, elicitation, condition, estimator,
    max(estimate) filter (quantity = 'alpha_prior') as alpha_prior,
    max(ci_low) filter (quantity = 'alpha_prior') as alpha_prior_low,
    max(ci_high) filter (quantity = 'alpha_prior') as alpha_prior_high,
    max(estimate) filter (quantity = 'alpha_evidence') as alpha_evidence,
    max(ci_low) filter (quantity = 'alpha_evidence') as alpha_evidence_low,
    max(ci_high) filter (quantity = 'alpha_evidence') as alpha_evidence_high,
    max(estimate) filter (quantity = 'tau') as tau,
    max(ci_low) filter (quantity = 'tau') as ci_low,
    max(ci_high) filter (quantity = 'tau') as ci_high,
    max(estimate) filter (quantity = 'condition_number') as condition_number,
    max(estimate) filter (quantity = 'delta_r2') as delta_r2,
    max(n) as n,
    bool_or(is_clear) as is_clearly_not_one,
    bool_or(is_clear) as is_clear,
    max(note) filter (quantity = 'tau') as note
from estimates
where study = $study and quantity in ('alpha_prior', 'alpha_evidence', 'tau', 'condition_number', 'delta_r2')
group by study, model, dataset, elicitation, condition, estimator
order by min(rowid)
