-- One row per cell and term, for the first step. A one-sided bound has no estimate, and one of ci_low and ci_high.
select
    study, model, dataset, elicitation, condition,
    quantity as term,
    estimate, ci_low, ci_high, n, n_wordings, wording_sd, reason, note,
    bayes_reference as bayes,
    case when is_clear then if(ci_low > bayes, 'above', 'below') end as direction
from estimates
where study = $study and step = 1 and quantity in ('prior', 'evidence', 'deference', 'commitment')
order by rowid
