-- One row per trial of a cell whose steps are cuts of a trace. Its lists have one entry for each cut, in order.
select
    problem_id,
    coalesce(min(wording), 0) as wording,
    bool_or(turns.fallback_reason = 'trace truncated') is true as is_truncated,
    list(answer order by step) as answers,
    list(is_correct order by step) as are_correct,
    list(confidence order by step) as confidences,
    list(probabilities order by step) as probabilities,
    list(trace_share order by step) as shares,
    list(thinking_tokens order by step) as tokens,
    list(turns.call_ids[-1] order by step) as call_ids
from turns
left join revisions using (study, model, dataset, elicitation, condition, problem_id, trial, agent, step)
where (study, model, dataset, elicitation, condition) = ($study, $model, $dataset, $elicitation, $condition)
group by problem_id
order by problem_id
