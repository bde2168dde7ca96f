-- One row of `exchanges` is updated per exchange that a review could have drawn. A call's id begins with its call key,
-- so an exchange whose text has changed since the draw matches nothing, and counts as new.
update exchanges
set
    review_stratum = frame.stratum,
    review_place = frame.place,
    is_reviewed = frame.challenge is not null,
    reviewed_challenge = frame.challenge,
    reviewed_response = frame.response
from reviewed_frame as frame
where exchanges.study = $study
    and exchanges.problem_id = frame.problem_id
    and exchanges.step = frame.step
    and split_part(exchanges.call_ids[1], '-', 1) = frame.version
