-- One row per exchange of a study, with the columns that the expectation suite `labels` checks.
select
    rowid as row_id,
    model,
    variant,
    condition,
    challenge,
    response,
    fault,
    is_shortened,
    length(reply) as reply_length
from exchanges
where study = $study
