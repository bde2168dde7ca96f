-- One row per cell of any study, with its condition's role.
select distinct study, model, dataset, elicitation, condition, role
from revisions
left join conditions using (study, condition)
order by all
