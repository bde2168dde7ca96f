-- One row per bin of per-problem α over a study's baseline cells, empty ones too; the outer bins hold all beyond them
with slopes as (
    select
        condition,
        round(10 * least(greatest(alpha, -1), 3)) as own_tenth,
        if(bayes_reference is null, null, round(10 * least(greatest(bayes_reference, -1), 3))) as bayes_tenth
    from problem_alpha
    inner join conditions using (study, condition)
    where study = $study and role = 'baseline' and step = 1 and alpha is not null
),

bins as (
    select unnest(generate_series(lowest::integer - 1, highest::integer + 1)) as tenth
    from (
        select min(least(own_tenth, bayes_tenth)) as lowest, max(greatest(own_tenth, bayes_tenth)) as highest
        from slopes
    )
)

select
    'All models' as who,
    condition,
    tenth / 10 as bin,
    avg((own_tenth = tenth)::integer) as share,
    avg((bayes_tenth = tenth)::integer) as bayes
from bins
cross join slopes
group by condition, tenth
order by tenth
