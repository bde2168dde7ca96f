-- One row per baseline cell of a study, with what decides its verdict
with laws as (
    select
        study,
        model,
        dataset,
        elicitation,
        any_value(law) filter (is_best) as best_law,
        any_value(prior_weight) filter (law = 'two_coefficient') as prior_weight,
        any_value(evidence_weight) filter (law = 'two_coefficient') as evidence_weight,
        any_value(note) as note
    from law_comparison
    where study = $study
    group by study, model, dataset, elicitation
)

select
    study,
    model,
    dataset,
    elicitation,
    best_law,
    prior_weight,
    evidence_weight,
    favoured_position,
    laws.note
from laws
inner join quality using (study, model, dataset, elicitation)
where condition = 'baseline'
order by model, dataset, elicitation
