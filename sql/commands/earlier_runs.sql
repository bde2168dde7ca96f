-- One row per finished replicate of a study's series that began before that study, earliest first.
select earlier.study
from studies as earlier
inner join studies as this_study using (series)
where
    this_study.study = $study
    and earlier.created_at < this_study.created_at
    and earlier.n_finished = earlier.n_planned
order by earlier.created_at
