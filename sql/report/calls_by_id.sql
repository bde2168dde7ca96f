-- One row per call whose id is among these, which come as one text with spaces between them
select call_id, stage, request, reply
from calls
where call_id in (select unnest(string_split($ids, ' ')))
