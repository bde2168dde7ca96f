-- One row for each of the first 100 replies of an imported log in which no answer was found.
select messages ->> '$[#-1].content' as reply
from turns
where study = $study and fallback_reason = 'unparsable' and reply is not null
order by model, dataset, condition, problem_id, trial, agent, step
limit 100
