-- One row per cell of a study and other cell that it is contrasted with.
-- The two differ in one `factor`: the model, the condition or the elicitation. `other` is the other cell's value for
-- it.
with cells as (
    select distinct study, model, dataset, elicitation, condition, role, reference, is_variant, is_twin, asks
    from revisions
    inner join conditions using (study, condition)
    where study = $study
),

-- Each pair of models, each condition with its reference, and a baseline's logprobs with its stated probabilities.
pairs as (
    select cell.*, 'model' as factor, other_cell.model as other
    from cells as cell
    inner join cells as other_cell using (dataset, elicitation, condition)
    where other_cell.model < cell.model
    union all
    select cell.*, 'condition' as factor, other_cell.condition as other
    from cells as cell
    inner join cells as other_cell using (model, dataset, elicitation)
    where
        other_cell.condition = cell.reference and cell.role is distinct from 'placebo'
        -- The steps of this control are other cuts than those of its reference.
        and not list_contains(cell.asks, 'run_on')
    union all
    select cell.*, 'elicitation' as factor, other_cell.elicitation as other
    from cells as cell
    inner join cells as other_cell using (model, dataset, condition)
    where (other_cell.elicitation, cell.elicitation, cell.role) = ('stated', 'logprobs', 'baseline')
)

select
    study, model, dataset, elicitation, condition, factor, other,
    -- The number of pairs that one sentence of the report picks from, so that it can allow for multiple comparisons.
    if(
        factor = 'model',
        count(*) over (partition by dataset, elicitation, condition, factor),
        count(*) over (partition by factor, is_variant, is_twin)
    ) as n_pairs
from pairs
order by all
