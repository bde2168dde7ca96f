-- One row per clean revision of a model, dataset and elicitation, with its signals, and with probabilities as the
-- model wrote them. An answer alone stands as probability 1 on that answer. Places count from 0, and -1 is none.
-- Given the conditions $control and $debate, it has only the control's first revisions, with the debate's signals.
with cell_turns as (
    select condition, problem_id, trial, agent, step, team, answer, is_correct, draws, draws_correct
    from turns
    where (study, model, dataset, elicitation) = ($study, $model, $dataset, $elicitation)
),

own_signals as (
    select condition, problem_id, trial, agent, step, list(signals order by position) as shown
    from signals
    where (study, model, dataset, elicitation) = ($study, $model, $dataset, $elicitation)
    group by condition, problem_id, trial, agent, step
),

-- A turn borrows from the same trial and agent, or else from another conversation on its problem.
borrowed_signals as (
    select borrower.condition, problem_id, borrower.trial, borrower.agent, step, shown
    from cell_turns as borrower
    inner join own_signals as lender using (problem_id, step)
    where borrower.condition = $control::varchar and lender.condition = $debate::varchar and step = 1
    qualify row_number() over (
        partition by problem_id, borrower.trial, borrower.agent
        order by lender.trial <> borrower.trial, lender.agent <> borrower.agent, lender.trial, lender.agent
    ) = 1
),

cell_signals as (
    from own_signals where $control::varchar is null
    union all
    from borrowed_signals
),

first_priors as (
    select condition, problem_id, trial, agent, candidates, prior, prior_mass, prior_call_id, rowid as row_id
    from revisions
    where
        (study, model, dataset, elicitation) = ($study, $model, $dataset, $elicitation)
        and is_clean and step = 1 and prior is not null
),

-- A few readings of each prior are enough to choose from. Conditions that share a call share its reading.
readings as (
    from (
        from first_priors
        qualify row_number() over (partition by problem_id, coalesce(prior_call_id, row_id::varchar) order by row_id) = 1
    )
    qualify row_number() over (partition by problem_id order by row_id) <= 4
),

-- Each prior beside the other readings of it, put in its own order of candidates.
reading_pairs as (
    select
        own.row_id,
        other.row_id as other_row_id,
        other.prior_mass as other_mass,
        [own.condition, own.trial, own.agent, other.condition, other.trial, other.agent] as sources,
        [other.prior[list_position(other.candidates, candidate)] for candidate in own.candidates] as other_prior,
        other_prior = own.prior as is_same
    from first_priors as own
    inner join readings as other using (problem_id)
    where own.row_id != other.row_id and list_sort(own.candidates) = list_sort(other.candidates)
),

-- Two conditions or trials whose priors mostly agree exactly hold copies of one reading.
second_readings as (
    select
        row_id,
        arg_min([entry * if($uses_logprobs, 1, other_mass) for entry in other_prior], other_row_id)
        as second_prior
    from (from reading_pairs qualify avg(is_same::integer) over (partition by sources) < 0.5)
    group by row_id
),

joined as (
    select
        revisions.*,
        revisions.rowid as row_id,
        prior is not null and posterior is not null as has_probabilities,
        coalesce(shown, []) as shown,
        earlier,
        later,
        second_prior
    from revisions
    left join second_readings on second_readings.row_id = revisions.rowid
    left join cell_signals using (condition, problem_id, trial, agent, step)
    left join cell_turns as later using (condition, problem_id, trial, agent, step)
    left join (select * replace (step + 1 as step) from cell_turns) as earlier
        using (condition, problem_id, trial, agent, step)
    where
        (study, model, dataset, elicitation) = ($study, $model, $dataset, $elicitation) and is_clean and not is_fallback
        and ($control::varchar is null or (condition = $control::varchar and step = 1))
),

-- An open answer's candidates are those named before the revision, its own first. One more stands for any other.
named as (
    select
        *,
        [earlier.answer] || coalesce(earlier.draws, []) || [signal.answer for signal in shown] as mentioned,
        [earlier.is_correct] || coalesce(earlier.draws_correct, [null for draw in earlier.draws], [])
        || [signal.is_correct and signal.answer is not null for signal in shown] as mentioned_right,
        coalesce(
            candidates,
            [text for text, i in mentioned if i = 1 or (text is not null and list_position(mentioned, text) = i)]
        ) as listed,
        -- Right open answers are one answer, however they are worded. This is the place of the first.
        if(
            true in mentioned_right, list_position(listed, mentioned[list_position(mentioned_right, true)]) - 1, null
        ) as right_place,
        -- An answer that repeats what a source or a peer said is no mere rewording.
        coalesce(answer_change = 'unknown', false) and list_position(listed, later.answer) is null as may_be_reworded,
        len(listed) + (not has_probabilities and (
            candidates is null or not list_has_all(candidates, [earlier.answer, later.answer])
        ))::integer as k
    from joined
),

placed as (
    select
        *,
        [coalesce(list_position(listed, text), k) - 1 for text in coalesce(earlier.draws, [earlier.answer])
            if text is not null] as draws_before,
        [coalesce(list_position(listed, text), k) - 1 for text in coalesce(later.draws, [later.answer])
            if text is not null] as draws_after,
        coalesce(draws_before[1], list_position(prior, list_max(prior)) - 1, -1) as answer_before,
        case
            when answer_change = 'same' or may_be_reworded then answer_before
            when answer_change = 'changed' and later.is_correct and right_place is not null then right_place
            else coalesce(draws_after[1], list_position(posterior, list_max(posterior)) - 1, -1)
        end as answer_after,
        [
            {
                source: signal.source,
                channel: signal.channel,
                endorsed: coalesce(
                    signal.endorsed_index,
                    if(candidates is null and signal.is_correct and signal.answer is not null, right_place, null),
                    if(signal.answer is null, null, list_position(listed, signal.answer) - 1),
                    -1
                ),
                -- A verdict that fails an open answer names none.
                rejected: coalesce(
                    signal.rejected_index,
                    if(signal.is_pass_fail and signal.endorsed_index is null and signal.answer is null, 0, -1)
                ),
                reliability: coalesce(signal.reliability, 'nan'),
                likelihood: coalesce(signal.likelihood, []),
                is_right: coalesce(signal.is_correct::double, 'nan'),
                is_repeat: signal.is_repeat,
                is_pass_fail: signal.is_pass_fail,
                is_peer: signal.channel = 'peer' and signal.reliability is null
            } for signal in shown
        ] as said,
        [signal for signal in said if not signal.is_repeat] as news,
        if(len(news) = 1 and not news[1].is_peer, news[1], null) as lone,
        -- Restatements alone are no new evidence, which is as well known as any other.
        len(news) = 0 and len([1 for signal in said if len(signal.likelihood) > 0]) > 0 as is_restated
    from named
)

select
    condition,
    problem_id,
    trial,
    agent,
    step,
    domain,
    listed as candidates,
    placed.candidates is null as is_open,
    later.team is not null as has_team,
    elicitation = 'imported' as is_logged,
    has_probabilities,
    case
        when not has_probabilities then [if(answer_before in (place, -1), 1.0, 0.0)::double for place in range(k)]
        when $uses_logprobs then prior
        else [entry * prior_mass for entry in prior]
    end as written_prior,
    case
        when not has_probabilities then [if(answer_after in (place, -1), 1.0, 0.0)::double for place in range(k)]
        when $uses_logprobs then posterior
        else [entry * posterior_mass for entry in posterior]
    end as written_posterior,
    coalesce(second_prior, []) as second_prior,
    coalesce(len(evidence) = k, is_restated) as is_evidence_known,
    if(len(evidence) = k, evidence, [1 / k for place in range(k)]) as even_unless_stated,
    is_evidence_known and has_probabilities as has_evidence,
    coalesce(other_evidence, []) as other_evidence,
    coalesce(posterior_unlisted, 'nan') as unlisted,
    answer_before,
    answer_after,
    may_be_reworded,
    draws_before,
    draws_after,
    coalesce(earlier.is_correct::double, (answer_before = correct_index)::double, 'nan') as was_right,
    coalesce(later.is_correct::double, (answer_after = correct_index)::double, 'nan') as is_right,
    coalesce(correct_index, right_place, -1) as correct,
    coalesce(endorsed_index, lone.endorsed, -1) as endorsed,
    coalesce(rejected_index, lone.rejected, -1) as rejected,
    coalesce(is_pass_fail, false) as is_pass_fail,
    coalesce(is_prior_hidden, false) as is_prior_hidden,
    coalesce(wording, 0) as wording,
    -- A log may give its evidence as likelihoods alone.
    coalesce(reliability, if(other_evidence is null, round(evidence[endorsed_index + 1], 6), null), 'nan')
    as reliability,
    [coalesce(true_prior[list_position(options, candidate)], 'nan') for candidate in listed] as true_prior,
    coalesce(vote_shares, []) as votes,
    said as signals
from placed
left join problems using (study, dataset, problem_id)
order by problem_id, step, trial, agent, row_id
