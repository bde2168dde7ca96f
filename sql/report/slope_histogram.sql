-- One row per bin of per-problem α over a study's baseline cells, with the models' share and the Bayes reference's.
-- Bins are 0.1 wide, and empty ones are included. Values below -1 or above 3 count in the outermost bins.
with

-- Each problem's α and its Bayes reference, as whole numbers of tenths.
slopes as (
    select
        condition,
        round(10 * least(greatest(alpha, -1), 3)) as model_tenth,
        if(bayes_reference is null, null, round(10 * least(greatest(bayes_reference, -1), 3))) as bayes_tenth
    from problem_alpha
    inner join conditions using (study, condition)
    where study = $study and role = 'baseline' and step = 1 and alpha is not null
),

extent as (
    select min(least(model_tenth, bayes_tenth)) as lowest, max(greatest(model_tenth, bayes_tenth)) as highest
    from slopes
),

bins as (
    select unnest(generate_series(lowest::integer - 1, highest::integer + 1)) as tenth
    from extent
)

select
    'All models' as who,
    condition,
    tenth / 10 as bin,
    avg((model_tenth = tenth)::integer) as share,
    avg((bayes_tenth = tenth)::integer) as bayes
from bins
cross join slopes
group by condition, tenth
order by tenth
