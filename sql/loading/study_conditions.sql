-- One row for a study that has revisions, with its locked settings and the names of its conditions.
select
    studies.locked_settings,
    list(distinct revisions.condition order by revisions.condition) as names
from revisions
inner join studies using (study)
where study = $study
group by studies.locked_settings
