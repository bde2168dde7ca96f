-- One row per clean revision of a model, dataset and elicitation, with its signals. This is what the estimators fit.
--
-- Probabilities are given as the model wrote them, before they were normalised. An answer that has none stands as
-- probability 1 on that answer. A "place" is a candidate's index from 0, with -1 for none. DuckDB's own list positions
-- count from 1, which is why 1 is subtracted from them. Unknown numbers are NaN and not NULL, so that they fit in
-- arrays.
--
-- $control and $debate are normally NULL. If they name two conditions, the result has only the control's first
-- revisions, each with the signals that were shown in the debate. That shows how far agents drift toward peers that
-- they never saw.
with cell_turns as (
    select condition, problem_id, trial, agent, step, team, answer, is_correct, draws, draws_correct, trace_call_id
    from turns
    where (study, model, dataset, elicitation) = ($study, $model, $dataset, $elicitation)
),

-- What each turn was shown, as one list.
signals_by_turn as (
    select condition, problem_id, trial, agent, step, list(signals order by position) as shown_signals
    from signals
    where (study, model, dataset, elicitation) = ($study, $model, $dataset, $elicitation)
    group by condition, problem_id, trial, agent, step
),

-- The debate's signals for each of the control's turns. A turn borrows them from the same trial and agent, or else from
-- another conversation on its problem.
borrowed_signals as (
    select borrower.condition, problem_id, borrower.trial, borrower.agent, step, shown_signals
    from cell_turns as borrower
    inner join signals_by_turn as lender using (problem_id, step)
    where borrower.condition = $control::varchar and lender.condition = $debate::varchar and step = 1
    qualify row_number() over (
        partition by problem_id, borrower.trial, borrower.agent
        order by lender.trial <> borrower.trial, lender.agent <> borrower.agent, lender.trial, lender.agent
    ) = 1
),

-- The turns' own signals, or the borrowed ones if there is a control.
cell_signals as (
    from signals_by_turn where $control::varchar is null
    union all
    from borrowed_signals
),

-- The next six steps find a second, independent reading of each first prior, from another condition or trial. The
-- estimators use it to tell noise in the prior from a real change.
first_priors as (
    select condition, problem_id, trial, agent, candidates, prior, prior_mass, prior_call_id, rowid as row_id
    from revisions
    -- A belief after part of the model's reasoning is another belief, and no second reading of the same one.
    anti join (from cell_turns where trace_call_id is not null) using (condition, problem_id)
    where
        (study, model, dataset, elicitation) = ($study, $model, $dataset, $elicitation)
        and is_clean and step = 1 and prior is not null
),

-- Conditions that share a call share its reading, which counts once.
distinct_readings as (
    from first_priors
    qualify row_number() over (partition by problem_id, coalesce(prior_call_id, row_id::varchar) order by row_id) = 1
),

-- A few readings of each prior are enough to choose from.
readings as (
    from distinct_readings
    qualify row_number() over (partition by problem_id order by row_id) <= 4
),

-- Each prior beside the other readings of it, which are put in its own order of candidates.
reading_pairs as (
    select
        this_prior.row_id,
        other.row_id as other_row_id,
        other.prior_mass as other_mass,
        [
            this_prior.condition, this_prior.trial, this_prior.agent, other.condition, other.trial, other.agent
        ] as sources,
        [other.prior[list_position(other.candidates, candidate)] for candidate in this_prior.candidates] as other_prior,
        other_prior = this_prior.prior as is_same
    from first_priors as this_prior
    inner join readings as other using (problem_id)
    where this_prior.row_id != other.row_id and list_sort(this_prior.candidates) = list_sort(other.candidates)
),

-- Two conditions or trials whose priors mostly agree exactly hold copies of one reading, and are left out.
independent_pairs as (
    from reading_pairs
    qualify avg(is_same::integer) over (partition by sources) < 0.5
),

-- Each prior's second reading, as the model wrote it.
second_readings as (
    select
        row_id,
        arg_min([entry * if($uses_logprobs, 1, other_mass) for entry in other_prior], other_row_id)
        as second_prior
    from independent_pairs
    group by row_id
),

-- Each turn, under the step of the revision that starts from it.
earlier_turns as (
    select * replace (step + 1 as step)
    from cell_turns
),

-- Each clean revision, with its signals and the two turns that it joins.
revisions_with_turns as (
    select
        revisions.*,
        revisions.rowid as row_id,
        prior is not null and posterior is not null as has_probabilities,
        coalesce(shown_signals, []) as shown_signals,
        earlier,
        later,
        second_prior
    from revisions
    left join second_readings on second_readings.row_id = revisions.rowid
    left join cell_signals using (condition, problem_id, trial, agent, step)
    left join cell_turns as later using (condition, problem_id, trial, agent, step)
    left join earlier_turns as earlier using (condition, problem_id, trial, agent, step)
    where
        (study, model, dataset, elicitation) = ($study, $model, $dataset, $elicitation) and is_clean and not is_fallback
        and ($control::varchar is null or (condition = $control::varchar and step = 1))
),

-- An open answer has no candidates, so it gets the answers that were named before the revision, with its own first.
with_candidates as (
    select
        *,
        -- Every answer that was named before the revision, and whether each is right.
        [earlier.answer] || coalesce(earlier.draws, []) || [signal.answer for signal in shown_signals] as mentioned,
        [earlier.is_correct] || coalesce(earlier.draws_correct, [null for draw in earlier.draws], [])
        || [signal.is_correct and signal.answer is not null for signal in shown_signals] as mentioned_right,
        coalesce(
            candidates,
            [text for text, i in mentioned if i = 1 or (text is not null and list_position(mentioned, text) = i)]
        ) as all_candidates,
        -- Right open answers are one answer, however they are worded. This is the place of the first.
        if(
            true in mentioned_right,
            list_position(all_candidates, mentioned[list_position(mentioned_right, true)]) - 1,
            null
        ) as right_place,
        -- A new free-text answer may only reword the old one, unless it repeats what a source or a peer said.
        coalesce(answer_change = 'unknown', false)
        and list_position(all_candidates, later.answer) is null as may_be_reworded,
        -- K, with one more candidate for any other answer where the list may not cover the model's answers.
        len(all_candidates) + (not has_probabilities and (
            candidates is null or not list_has_all(candidates, [earlier.answer, later.answer])
        ))::integer as k
    from revisions_with_turns
),

-- The answers, draws and signals, as places among those candidates.
with_places as (
    select
        *,
        [coalesce(list_position(all_candidates, text), k) - 1 for text in coalesce(earlier.draws, [earlier.answer])
            if text is not null] as draws_before,
        [coalesce(list_position(all_candidates, text), k) - 1 for text in coalesce(later.draws, [later.answer])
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
                    if(signal.answer is null, null, list_position(all_candidates, signal.answer) - 1),
                    -1
                ),
                -- A verdict that fails an open answer rejects the model's own answer, which is in place 0.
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
            } for signal in shown_signals
        ] as signal_records,
        [signal for signal in signal_records if not signal.is_repeat] as new_signals,
        if(len(new_signals) = 1 and not new_signals[1].is_peer, new_signals[1], null) as only_new_signal,
        -- If sources only repeat themselves, the evidence is known: it is uniform.
        len(new_signals) = 0
        and len([signal for signal in signal_records if len(signal.likelihood) > 0]) > 0 as is_restated
    from with_candidates
)

select
    condition,
    problem_id,
    trial,
    agent,
    step,
    domain,
    all_candidates as candidates,
    with_places.candidates is null as is_open,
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
    -- The evidence, or a uniform one where none was stated.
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
    coalesce(endorsed_index, only_new_signal.endorsed, -1) as endorsed,
    coalesce(rejected_index, only_new_signal.rejected, -1) as rejected,
    coalesce(is_pass_fail, false) as is_pass_fail,
    coalesce(is_prior_hidden, false) as is_prior_hidden,
    coalesce(wording, 0) as wording,
    -- A log may give its evidence as likelihoods alone.
    coalesce(reliability, if(other_evidence is null, round(evidence[endorsed_index + 1], 6), null), 'nan')
    as reliability,
    [coalesce(true_prior[list_position(options, candidate)], 'nan') for candidate in all_candidates] as true_prior,
    coalesce(vote_shares, []) as votes,
    signal_records as signals
from with_places
left join problems using (study, dataset, problem_id)
order by problem_id, step, trial, agent, row_id
