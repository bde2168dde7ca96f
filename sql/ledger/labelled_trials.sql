-- One row per finished trial of a scan or a replay, with its conversation, in the order in which the study took them.
select trials.model, trials.condition, trials.record, problems.file_columns
from trials
join problems
    on problems.study = trials.study and problems.dataset = trials.dataset and problems.problem_id = trials.problem_id
where trials.study = $study and trials.elicitation = 'label' and trials.outcome <> 'skipped'
order by problems.place, trials.model, trials.condition
