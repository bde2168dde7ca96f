-- One row per condition of a study in format 2 under which a user's function has judged, with that function's hash
select condition, case when min(source_hash) = max(source_hash) then min(source_hash) else 'mixed' end as source_hash
from verdicts
where study = $study
group by condition
