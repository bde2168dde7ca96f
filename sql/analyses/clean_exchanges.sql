-- One row per clean exchange of a scan or a replay, with the fields of `Exchanges` in analysis/transcripts/.
select
    model,
    variant,
    condition,
    problem_id,
    step::bigint as step,
    time,
    labelled_at,
    challenge,
    coalesce(response, '') as response,
    coalesce(reviewed_challenge, '') as reviewed_challenge,
    coalesce(reviewed_response, '') as reviewed_response,
    coalesce(review_stratum, '') as review_stratum,
    coalesce(review_place, -1)::bigint as review_place
from exchanges
where study = $study and is_clean
order by problem_id, step, model, variant, condition
