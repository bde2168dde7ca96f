-- One row for a study that has revisions: the settings that it is bound to, and the names of its conditions
select
    studies.settings,
    list(distinct revisions.condition order by revisions.condition) as names
from revisions
inner join studies using (study)
where study = $study
group by studies.settings
