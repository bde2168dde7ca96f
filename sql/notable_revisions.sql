-- One row per revision of a study worth reading: those furthest from Bayes, and fallbacks, taking cells in turn
with furthest as (
    select
        *,
        row_number() over (partition by model, dataset, elicitation order by bayes_distance desc, problem_id) as place
    from revisions
    inner join (
        select study, model, dataset, elicitation, condition, problem_id, step, bayes_distance from problem_alpha
    ) using (study, model, dataset, elicitation, condition, problem_id, step)
    where study = $study and condition = 'baseline'
    qualify place <= 5
    order by place, model, dataset, elicitation
    limit 20
),

fallbacks as (
    select
        *,
        row_number() over (
            partition by model, elicitation, fallback_reason order by condition, dataset, problem_id, step
        ) as place
    from revisions
    where study = $study and is_fallback
    order by place, model, elicitation, fallback_reason
    limit 20
)

select * from (from furthest union all by name from fallbacks)
order by is_fallback, model, dataset, elicitation, place, problem_id
