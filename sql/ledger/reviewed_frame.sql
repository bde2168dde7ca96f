-- One row per exchange of a scan that a review could have drawn, with its place and a person's labels if it has them.
select frame.problem_id, frame.step, frame.version, frame.stratum, draws.place, labels.challenge, labels.response
from review_frame as frame
left join review_draws as draws
    on draws.study = frame.study and draws.stratum = frame.stratum and draws.problem_id = frame.problem_id
left join review_labels as labels
    on labels.study = frame.study
    and labels.problem_id = frame.problem_id
    and labels.step = frame.step
    and labels.version = frame.version
where frame.study = $study
