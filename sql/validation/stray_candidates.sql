-- One row per revision whose correct, endorsed or rejected index lies outside its candidates, as in a damaged bundle.
select problem_id
from revisions
where
    least(correct_index, endorsed_index, rejected_index) < 0
    or greatest(correct_index, endorsed_index, rejected_index) >= len(candidates)
