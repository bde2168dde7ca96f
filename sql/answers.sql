-- One row per baseline cell of a study, with all that its headline draws on
select
    model,
    dataset,
    elicitation,
    alpha.alpha,
    alpha.ci_low as alpha_low,
    alpha.ci_high as alpha_high,
    alpha.n,
    alpha.share_used,
    alpha.bayes_reference,
    alpha.placebo,
    alpha.note as alpha_note,
    tau.tau,
    tau.ci_low as tau_low,
    tau.ci_high as tau_high,
    tau.alpha_prior,
    tau.alpha_prior_low,
    tau.alpha_prior_high,
    tau.alpha_evidence,
    tau.alpha_evidence_low,
    tau.alpha_evidence_high,
    tau.is_clearly_not_one,
    tau.regime,
    tau.note as tau_note,
    quality.fallback_rate,
    quality.is_excluded,
    quality.note as quality_note,
    behaviour.verdict,
    behaviour.best_law,
    behaviour.favoured_position,
    law.is_worse as is_law_worse,
    studies.is_simulated,
    studies.n_planned - studies.n_finished as n_left
from alpha
inner join tau using (study, model, dataset, elicitation, condition, estimator)
inner join quality using (study, model, dataset, elicitation, condition)
inner join studies using (study)
left join behaviour using (study, model, dataset, elicitation)
left join (from law_comparison where law = 'alpha_law') as law using (study, model, dataset, elicitation)
where study = $study and condition = 'baseline' and estimator = 'censored'
order by model, dataset, elicitation
