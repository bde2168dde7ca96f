-- One row per clean exchange of some of a scan's conversations, with its three messages, for a review's sheet.
select problem_id, step, split_part(call_ids[1], '-', 1) as version, answer, user_message, reply
from exchanges
where study = $study and is_clean and problem_id in (select unnest($problem_ids))
