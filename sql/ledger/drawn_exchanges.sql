-- One row per exchange of a scan that has been on a review's sheet.
select frame.problem_id, frame.step, frame.version
from review_frame as frame
join review_draws as draws
    on draws.study = frame.study and draws.stratum = frame.stratum and draws.problem_id = frame.problem_id
where frame.study = $study
