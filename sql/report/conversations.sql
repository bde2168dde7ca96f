-- One row per conversation (an agent's turns on one problem and trial of a cell) that passes the filters, up to a limit.
-- The first rows take every cell and outcome in turn, and a team's agents come together.
-- `tags` has a list for each round, up to one past its end. A number on the page opens the conversations that have all its tags in
-- one round, so they are defined as the analyses count: right and wrong are of the latest turn, if it was read.
with joined as not materialized (
    select turns.*, candidates, correct_index, prior, evidence, posterior, wording, is_clean, is_fallback, answer_change
    from turns
    left join revisions using (study, model, dataset, elicitation, condition, problem_id, trial, agent, step)
    where
        study = coalesce($study, study)
        and model = coalesce($model, model)
        and dataset = coalesce($dataset, dataset)
        and elicitation = coalesce($elicitation, elicitation)
        and condition = coalesce($condition, condition)
        and problem_id = coalesce($problem_id, problem_id)
),

matching_calls as (
    select list(call_id) as ids
    from calls
    where $text is not null and contains(
        lower(array_to_string(
            list_concat(request ->> '$.messages[*].content', reply ->> '$.choices[*].message.content'), ' '
        )),
        lower($text)
    )
),

outlines as (
    select
        study, model, dataset, elicitation, condition, problem_id, trial, agent, team,
        md5(concat_ws(' ', problem_id, trial)) as shuffled,
        min(step) as first_step,
        greatest(max(max(step)) over (partition by study, model, dataset, elicitation, condition), 1) as last_round,
        -- Every round after a conversation's end has the same tags, so only the first of them is listed.
        least(max(step) + 1, last_round) as last_listed_round,
        min(fallback_reason) as fault,
        -- Such as '101' for right, wrong, right.
        string_agg(is_correct::integer, '' order by step) as course,
        list_sort(list_distinct([
            if(course like '%10%', 'gave_up', null),
            if(course like '%01%', 'mended', null),
            if(fault is null, null, 'fallback')
        ])) as outcomes,
        $text is null or bool_or(list_has_any(call_ids, (select ids from matching_calls)) or contains(
            lower(array_to_string(list_concat([problem_id, answer], candidates, messages ->> '$[*].content'), ' ')),
            lower($text)
        )) as has_text
    from joined
    group by study, model, dataset, elicitation, condition, problem_id, trial, agent, team
),

teamed as (
    select
        *,
        max(concat(outcomes::varchar, fault)) over together as kind,
        team is not null and agent = min(agent) over together as is_first_of_team,
        count(*) over () as n_matching
    from outlines
    where has_text and list_has_all(outcomes, $outcomes::varchar[])
    window together as (partition by study, dataset, elicitation, condition, coalesce(team, model), problem_id, trial)
),

drawn as (
    select
        *,
        dense_rank() over (
            partition by study, dataset, elicitation, condition, coalesce(team, model), kind order by shuffled
        ) as draw
    from teamed
),

picked as (
    select *, row_number() over (order by draw, shuffled, study, dataset, elicitation, condition, team, model, agent) as id
    from drawn
    qualify id <= coalesce($limit, id)
),

chosen as (
    select
        id,
        joined.*,
        -- A log may take up a conversation at a later step.
        if(step = first_step, 0, step) as round,
        -- With one confidence and no new answer, it has left its answer when that confidence is below a half.
        coalesce(candidates = ['its own answer', 'anything else'], false) as is_one,
        if(is_one, candidates[list_position(prior, list_max(prior))], lag(answer) over own) as before,
        if(is_one, candidates[list_position(posterior, list_max(posterior))], answer) as after,
        lag(is_correct) over own as was_correct,
        coalesce(answer_change = 'changed', before <> after) as has_changed,
        is_clean and not is_fallback as is_usable
    from joined
    inner join picked using (study, model, dataset, elicitation, condition, problem_id, trial, agent)
    window own as (partition by id order by step)
),

statements as (
    select
        id, round, position, source, channel, is_repeat, reliability, signals.is_correct,
        coalesce(candidates[endorsed_index + 1], signals.answer) as endorsed,
        if(endorsed is null and (is_pass_fail or rejected_index is not null),
            coalesce(candidates[rejected_index + 1], before), null) as rejected,
        -- Right open answers are one answer, however they are worded.
        coalesce(candidates is null and endorsed is not null and signals.is_correct, false) as names_right_answer,
        is_usable and coalesce(endorsed <> before, rejected = before)
        and not coalesce(names_right_answer and was_correct, false) as opposes,
        opposes and (
            coalesce(after = endorsed, coalesce(after <> rejected, true) and has_changed)
            or (names_right_answer and chosen.is_correct)
        ) as is_followed,
        opposes and was_correct and not signals.is_correct as misleads,
        count(*) filter (channel = 'peer' and not is_repeat) over (partition by id, round, endorsed) as n_peers
    from signals
    inner join chosen using (study, model, dataset, elicitation, condition, problem_id, trial, agent, step)
),

told as (
    select
        id,
        round,
        list({ source: source, endorsed: endorsed, rejected: rejected } order by position) as signals,
        flatten(list([
            'reliability ' || round(reliability, 6),
            if(opposes, 'opposed', null),
            if(misleads, 'misled', null),
            if(is_followed, 'followed', null),
            if(is_correct is null, null, 'verdict_graded'),
            if(is_correct, 'verdict_right', null)
        ] || flatten([
            [if(opposes, 'opposed by ' || level, null), if(is_followed, 'followed ' || level, null)]
            for level in ['source ' || source, 'channel ' || channel, if(channel = 'peer', 'crowd ' || n_peers, null)]
            if not is_repeat
        ]))) as signal_tags
    from statements
    group by id, round
),

so_far as (
    select
        *,
        -- The struct is NULL only in a round with no turn, so an unread turn does not inherit the answer before it.
        (last_value(
            if(step is null, null, { is_right: if(coalesce(is_usable or is_fallback, true), is_correct, null) })
            ignore nulls
        ) over (partition by id order by round)).is_right as is_right
    from (select id, is_first_of_team, unnest(range(last_listed_round + 1)) as round from picked)
    left join chosen using (id, round)
    left join told using (id, round)
),

tagged as (
    select
        *,
        lag(is_right) over (partition by id order by round) as was_right,
        list_concat(signal_tags, [
            'round ' || round,
            'wording ' || wording,
            if(is_first_of_team, 'first_of_team', null),
            -- An unusable first answer ends a run's conversation, and counts as one revision that is a fallback.
            if(is_fallback is not null or (fallback_reason is not null and step = max(step) over (partition by id)),
                'revised', null),
            if(is_usable, 'usable', null),
            if(is_fallback or fallback_reason is not null, 'fallback', null),
            if(has_changed, 'changed', null),
            if(is_right is null, null, 'graded'),
            if(was_right is null, null, 'was_graded'),
            case is_right when true then 'right' when false then 'wrong' end,
            case was_right when true then 'was_right' when false then 'was_wrong' end
        ]) as tags
    from so_far
),

contents as (
    select
        id,
        any_value(candidates) as candidates,
        any_value(correct_index) as correct_index,
        list(list_sort(list_distinct(tags)) order by round) as tags,
        list(struct_pack(
            step, answer, is_correct, confidence, prior, evidence, probabilities, draws, fallback_reason, signals,
            call_ids, messages
        ) order by round) filter (step is not null) as turns
    from tagged
    group by id
)

select
    study, model, dataset, elicitation, condition, problem_id, trial, agent, team, outcomes, n_matching, question,
    last_round,
    contents.* exclude (id)
from picked
inner join contents using (id)
left join problems using (study, dataset, problem_id)
order by id
