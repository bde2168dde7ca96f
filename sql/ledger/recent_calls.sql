-- One row per call of one kind that these studies made to a model, latest first, among those with token counts.
select request, reply, prompt_tokens, completion_tokens, attempt
from calls
where model = $model and coalesce(elicitation, stage) = $kind and prompt_tokens is not null and study in $studies
order by tick desc
limit $limit
