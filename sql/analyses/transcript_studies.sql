-- One row per study that is a scan or a replay, with which of the two it is.
select study, if(json_type(definition, '$.replay') = 'OBJECT', 'replay', 'scan') as kind
from studies
where json_type(definition, '$.scan') = 'OBJECT' or json_type(definition, '$.replay') = 'OBJECT'
order by study
