-- One row per call to a model that was lately cut off or asked again, in any study
select request, reply, prompt_tokens, completion_tokens, attempt
from calls
where model = $model and (finish_reason = 'length' or attempt > 0)
order by tick desc
limit $limit
