-- One row per sample that any model wrote for a problem, with the reply that holds it.
select samples.*, calls.reply
from samples
inner join calls using (call_id)
where samples.problem_id = $problem_id
order by all
