-- One row per cell of a study and cell that it is contrasted with, which differs from it in one factor
with cells as (
    select distinct study, model, dataset, elicitation, condition, role, reference, is_variant, is_twin
    from revisions
    inner join conditions using (study, condition)
    where study = $study
),

pairs as (
    select b.*, 'model' as factor, a.model as other
    from cells as b
    inner join cells as a using (dataset, elicitation, condition)
    where a.model < b.model
    union all
    select b.*, 'condition' as factor, a.condition as other
    from cells as b
    inner join cells as a using (model, dataset, elicitation)
    where a.condition = b.reference and b.role is distinct from 'placebo'
    union all
    select b.*, 'elicitation' as factor, a.elicitation as other
    from cells as b
    inner join cells as a using (model, dataset, condition)
    where (a.elicitation, b.elicitation, b.role) = ('stated', 'logprobs', 'baseline')
)

select
    study, model, dataset, elicitation, condition, factor, other,
    -- How many pairs one sentence of the report is drawn from.
    if(
        factor = 'model',
        count(*) over (partition by dataset, elicitation, condition, factor),
        count(*) over (partition by factor, is_variant, is_twin)
    ) as n_pairs
from pairs
order by all
