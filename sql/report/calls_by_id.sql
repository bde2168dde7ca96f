-- One row per call whose id is in $ids, which is one text with spaces between the ids.
select call_id, stage, request, reply
from calls
where call_id in (select unnest(string_split($ids, ' ')))
