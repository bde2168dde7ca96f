-- One row per condition of a study under which a user's function has judged, with that function's hash.
-- It runs only during the migration to format 3, on the tables of format 2.
select condition, case when min(source_hash) = max(source_hash) then min(source_hash) else 'mixed' end as source_hash
from verdicts
where study = $study
group by condition
