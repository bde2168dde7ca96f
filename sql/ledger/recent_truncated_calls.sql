-- One row per call to a model that reached its token limit or was a retry, in any study, latest first.
select request, reply, prompt_tokens, completion_tokens, attempt
from calls
where model = $model and (finish_reason = 'length' or attempt > 0)
order by tick desc
limit $limit
