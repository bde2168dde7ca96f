-- Updates one row per revision whose problem has samples, setting each candidate's share of the samples' answers.
with votes as (
    select study, model, dataset, problem_id, list(candidate) as ballots
    from samples
    where candidate is not null
    group by study, model, dataset, problem_id
)

update revisions
set vote_shares = [
    len([ballot for ballot in ballots if ballot = shown_candidate]) / len(ballots)
    for shown_candidate in candidates
]
from votes
where
    revisions.vote_shares is null
    and revisions.study = votes.study
    and revisions.model = votes.model
    and revisions.dataset = votes.dataset
    and revisions.problem_id = votes.problem_id
