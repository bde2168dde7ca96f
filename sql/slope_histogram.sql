-- One row per bin of per-problem α over a study's baseline cells; the outer bins hold all beyond them
with slopes as (
    unpivot (from problem_alpha where study = $study and condition = 'baseline' and step = 1)
    on alpha, bayes_reference into name whose value slope
)

select
    round(least(greatest(slope, -1), 3), 1) as bin,
    count(*) filter (whose = 'alpha') as n,
    count(*) filter (whose = 'bayes_reference') as n_bayes
from slopes
group by bin
order by bin
