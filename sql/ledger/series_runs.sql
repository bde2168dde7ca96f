-- One row per dated run of a series, latest first. The series may also be the name of one such run.
select study, series, definition, created_at
from studies
where series = $series or (study = $series and series is not null)
order by created_at desc
