-- One row per finished run of a study's series that began before it, earliest first
select other.study
from studies as other
inner join studies as own using (series)
where own.study = $study and other.created_at < own.created_at and other.n_finished = other.n_planned
order by other.created_at
