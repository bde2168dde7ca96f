-- One row per revision that names a candidate which it does not have
select problem_id
from revisions
where
    least(correct_index, endorsed_index, rejected_index) < 0
    or greatest(correct_index, endorsed_index, rejected_index) >= len(candidates)
