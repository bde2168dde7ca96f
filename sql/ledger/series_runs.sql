-- One row per replicate of a series, latest first. $series may also be the name of one replicate.
select study, series, definition, created_at
from studies
where series = $series or (study = $series and series is not null)
order by created_at desc
