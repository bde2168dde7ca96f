-- One row per conversation that passes the filters, up to $limit. A conversation is one agent's turns in one trial.
-- A filter that is NULL passes everything. The rows are ordered so that any limit gives a varied sample: they take each
-- cell and kind of outcome in turn, and a team's agents come together.
--
-- `tags` has a list of words for each round, up to one round past the conversation's end. Clicking a number in the
-- report opens the conversations that have all of that number's tags in one round. So each tag must be defined exactly
-- as the analyses count: for example, "right" and "wrong" describe the latest turn, if it could be read.
with

-- The turns of the cells and the problem that were asked for, each with its revision.
filtered_turns as not materialized (
    select
        turns.*, candidates, correct_index, prior, evidence, posterior, wording, is_clean, is_fallback, answer_change,
        endorsed_index as verdict_endorses,
        rejected_index as verdict_rejects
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

-- The calls whose prompt or reply contains the text that is searched for.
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

-- One row per conversation, with its outcomes and whether it contains that text.
outlines as (
    select
        study, model, dataset, elicitation, condition, problem_id, trial, agent, team,
        md5(concat_ws(' ', problem_id, trial)) as shuffle_key,
        min(step) as first_step,
        greatest(
            max(max(step)) over (partition by study, model, dataset, elicitation, condition),
            max(max(step)) over (partition by study, coalesce(team, model), dataset, elicitation, condition),
            1
        ) as last_round,
        -- A team's vote can change until its last agent stops.
        max(max(step)) over (
            partition by study, coalesce(team, model), dataset, elicitation, condition, problem_id, trial
        ) as last_step,
        -- Every round after a conversation's end has the same tags, so only the first of them is listed.
        least(last_step + 1, last_round) as last_listed_round,
        min(fallback_reason) as fault,
        -- Such as '101' for right, wrong, right.
        string_agg(is_correct::integer, '' order by step) as grades,
        list_sort(list_distinct([
            if(grades like '%10%', 'gave_up', null),
            if(grades like '%01%', 'mended', null),
            if(fault is null, null, 'fallback')
        ])) as outcomes,
        $text is null or bool_or(list_has_any(call_ids, (select ids from matching_calls)) or contains(
            lower(array_to_string(list_concat([problem_id, answer], candidates, messages ->> '$[*].content'), ' ')),
            lower($text)
        )) as has_text
    from filtered_turns
    group by study, model, dataset, elicitation, condition, problem_id, trial, agent, team
),

-- The conversations that pass every filter. Their `kind` is what happened in them, and a team shares one kind.
matching as (
    select
        *,
        max(concat(outcomes::varchar, fault)) over same_team as kind,
        team is not null and agent = min(agent) over same_team as is_first_of_team,
        count(*) over () as n_matching
    from outlines
    where has_text and list_has_all(outcomes, $outcomes::varchar[])
    window same_team as (partition by study, dataset, elicitation, condition, coalesce(team, model), problem_id, trial)
),

-- A fixed, shuffled order within each cell and kind.
ranked as (
    select
        *,
        dense_rank() over (
            partition by study, dataset, elicitation, condition, coalesce(team, model), kind order by shuffle_key
        ) as rank_in_kind
    from matching
),

-- The first of each kind, then the second of each, and so on up to the limit.
picked as (
    select
        *,
        row_number() over (
            order by rank_in_kind, shuffle_key, study, dataset, elicitation, condition, team, model, agent
        ) as id
    from ranked
    qualify id <= coalesce($limit, id)
),

-- The turns of those conversations, with the answer before and after each.
picked_turns as (
    select
        id,
        filtered_turns.*,
        -- A log may begin a conversation at a later step. Its first turn still counts as round 0.
        if(step = first_step, 0, step) as round,
        -- A log may give one confidence and no new answer. The answer counts as given up when that falls below a half.
        coalesce(candidates = ['its own answer', 'anything else'], false) as is_one_confidence,
        if(
            is_one_confidence, candidates[list_position(prior, list_max(prior))], lag(answer) over conversation
        ) as before,
        if(is_one_confidence, candidates[list_position(posterior, list_max(posterior))], answer) as after,
        lag(is_correct) over conversation as was_correct,
        coalesce(answer_change = 'changed', before <> after) as has_changed,
        is_clean and not is_fallback as is_usable,
        -- Whether the answer would have been right by Bayes' rule, and if the model had obeyed the verdict.
        [pair[1] * pair[2] for pair in list_zip(prior, evidence)] as bayes_weights,
        list_position(bayes_weights, list_max(bayes_weights)) - 1 = correct_index as is_bayes_right,
        [
            if(coalesce(place - 1 = verdict_endorses, true) and place - 1 is distinct from verdict_rejects, share, -1)
            for share, place in prior
        ] as obeying_weights,
        list_position(obeying_weights, list_max(obeying_weights)) - 1 = correct_index as is_obeying_right
    from filtered_turns
    inner join picked using (study, model, dataset, elicitation, condition, problem_id, trial, agent)
    window conversation as (partition by id order by step)
),

-- Each signal, with whether it opposed the agent's answer, would have misled it, and was followed.
judged_signals as (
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
            or (names_right_answer and picked_turns.is_correct)
        ) as is_followed,
        opposes and was_correct and not signals.is_correct as misleads,
        count(*) filter (channel = 'peer' and not is_repeat) over (partition by id, round, endorsed) as n_peers
    from signals
    inner join picked_turns using (study, model, dataset, elicitation, condition, problem_id, trial, agent, step)
),

-- The signals of each round, and the tags that come from them.
signals_by_round as (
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
    from judged_signals
    group by id, round
),

listed_rounds as (
    select id, is_first_of_team, unnest(range(last_listed_round + 1)) as round
    from picked
),

-- In each round of a team's conversation, every agent's latest answer. It is read from `turns`, since the filters may
-- have left out some of the team's agents.
ballots as (
    select id, round, answer, is_correct
    from listed_rounds
    inner join picked using (id)
    inner join turns using (study, dataset, elicitation, condition, team, problem_id, trial)
    where step <= round
    qualify step = max(step) over (partition by id, round, turns.agent)
),

tallies as (
    select
        id, round, answer,
        count(*) as n_for,
        avg(is_correct::integer) as is_right,
        n_for = max(n_for) over (partition by id, round) as is_leading
    from ballots
    where answer is not null
    group by id, round, answer
),

-- The team's vote, scored as in group_votes.sql: the share of the answers tied for first place that are right.
votes as (
    select
        id,
        round,
        {
            round: round,
            leading_answers: list(answer order by answer) filter (is_leading),
            n_for: max(n_for),
            n_cast: sum(n_for)::integer,
            score: avg(is_right) filter (is_leading)
        } as vote
    from tallies
    group by id, round
),

-- Each round, with whether the conversation's latest turn up to then is right.
rounds_so_far as (
    select
        *,
        -- The struct is NULL only in a round with no turn, so an unread turn does not inherit the answer before it.
        (last_value(
            if(step is null, null, { is_right: if(coalesce(is_usable or is_fallback, true), is_correct, null) })
            ignore nulls
        ) over (partition by id order by round)).is_right as is_right
    from listed_rounds
    left join picked_turns using (id, round)
    left join signals_by_round using (id, round)
    left join votes using (id, round)
),

tagged_rounds as (
    select
        *,
        lag(is_right) over (partition by id order by round) as was_right,
        list_concat(signal_tags, [
            'round ' || round,
            'wording ' || wording,
            if(is_first_of_team, 'first_of_team', null),
            if(vote.score is null, null, 'vote_graded'),
            if(vote.score > 0, 'vote_right', null),
            if(is_usable and evidence is not null and is_bayes_right is not null, 'bayes_graded', null),
            if(is_bayes_right, 'bayes_right', null),
            if(is_usable and coalesce(verdict_endorses, verdict_rejects) is not null and is_obeying_right is not null,
                'obeying_graded', null),
            if(is_obeying_right, 'obeying_right', null),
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
    from rounds_so_far
),

-- Each conversation's rounds, gathered into lists.
contents as (
    select
        id,
        any_value(candidates) as candidates,
        any_value(correct_index) as correct_index,
        list(list_sort(list_distinct(tags)) order by round) as tags,
        coalesce(list(vote order by round) filter (vote is not null), []) as votes,
        list(struct_pack(
            step, answer, is_correct, confidence, prior, evidence, probabilities, draws, fallback_reason, signals,
            call_ids, messages, reasoning, trace_call_id
        ) order by round) filter (step is not null) as turns
    from tagged_rounds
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
