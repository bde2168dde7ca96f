-- Inserts one row per kind of flaw that the turns of an imported log show.
-- $error is the fault of a turn that holds an error message, and $event is the candidates of a forecast.
insert into log_warnings by name
with forecast_cells as (
    select distinct model, dataset, condition
    from revisions
    where study = $study and candidates = $event
),

-- Each turn, with what follows it in its conversation.
log_turns as (
    select
        turns.*,
        coalesce(content_hash, problem_id) as question_id,
        (model, dataset, condition) in (from forecast_cells) as is_forecast,
        lead(is_correct) over conversation as next_is_correct,
        lead(step) over conversation is not null as is_continued
    from turns
    left join problems using (study, dataset, problem_id)
    where study = $study and elicitation = 'imported'
    window conversation as (partition by model, dataset, condition, problem_id, trial, agent order by step)
),

totals as (
    select
        count(*) filter (fallback_reason is distinct from 'missing') as n_turns,
        count(distinct (dataset, question_id)) as n_problems,
        count(distinct (model, dataset, condition, problem_id, trial, agent)) as n_conversations,
        count(*) filter (fallback_reason = $error) as n_errors,
        count(*) filter (is_continued) as n_continued,
        count(*) filter (fallback_reason = 'ungraded') as n_ungraded,
        count(*) filter (fallback_reason = 'missing') as n_late,
        count(*) filter (fallback_reason not in ($error, 'ungraded', 'missing')) as n_unread
    from log_turns
),

-- The models that give the same confidence every time.
constant_models as (
    select
        model,
        count(confidence) as n,
        format('{} gives {:g}%', model, 100 * min(confidence)) as finding
    from log_turns
    group by model
    having n >= 10 and min(confidence) = max(confidence)
),

-- For each cell, the outcomes of the turns that were followed by another turn.
continued_outcomes as (
    select
        model,
        count(*) filter (step = 0 and is_correct) as first_right,
        count(*) filter (step = 0 and not is_correct) as first_wrong,
        count(*) filter (is_correct) as n_right,
        count(*) filter (not is_correct) as n_wrong,
        count(*) filter (is_correct and not next_is_correct) as n_lost,
        count(*) filter (not is_correct and next_is_correct) as n_mended,
        count(answer) = 0 as is_outcome_only
    from log_turns
    where is_continued and not is_forecast
    group by model, dataset, condition
),

-- A loop that continues only some answers cannot show what happens to the others. And where only outcomes are logged,
-- one that never changes may have been carried forward without asking the model again.
selection_flaws as (
    select
        first_right as n,
        'All {:,} scored first answers that got a second try were correct, so this log cannot show how often the model '
        || 'fixes a wrong answer.' as note
    from continued_outcomes
    where first_right >= 10 and first_wrong = 0
    union all
    select
        first_wrong,
        'All {:,} scored first answers that got a second try were wrong, so this log cannot show how often the model '
        || 'turns a correct answer wrong.'
    from continued_outcomes
    where first_wrong >= 10 and first_right = 0
    union all
    select
        n_wrong,
        'In this log a wrong answer never becomes correct in the next round ({:,} chances in all). The program that wrote '
        || 'it may have stopped asking after a wrong answer. If so, accuracy here means being correct in every round so far.'
    from continued_outcomes
    where is_outcome_only and first_wrong > 0 and n_wrong >= 20 and n_mended = 0 and n_lost > 0
    union all
    select
        n_right,
        'None of the {:,} correct answers is followed by a wrong one. The log may just repeat a success without asking '
        || 'again, so it cannot show how often the model turns a correct answer wrong.'
    from continued_outcomes
    where is_outcome_only and first_right > 0 and n_right >= 20 and n_lost = 0 and n_mended > 0
),

-- One sentence for each of those flaws, over all the cells that have it.
selection_sentences as (
    select sum(n) as n_selected, format(note, n_selected::bigint) as sentence
    from selection_flaws
    group by note
),

-- Every kind of warning. Its n is 0 or NULL if the log does not have that flaw.
possible_warnings as (
    select 'selected' as kind, sum(n_selected) as n, string_agg(sentence, ' ' order by sentence) as note
    from selection_sentences
    union all
    select
        'constant_confidence',
        sum(n),
        format(
            'In all {:,} turns {}, so that confidence says nothing about the answers.',
            sum(n)::bigint, string_agg(finding, ' and ' order by model)
        )
    from constant_models
    union all
    select
        'errors_as_answers',
        n_errors,
        format(
            '{:,} of {:,} turns hold an error message in place of an answer; they are not scored.', n_errors, n_turns
        )
    from totals
    union all
    select
        'unread',
        n_unread,
        format('In {:,} of {:,} turns no answer could be read, so they are not scored.', n_unread, n_turns)
    from totals
    union all
    select
        'ungraded',
        n_ungraded,
        format(
            '{:,} of {:,} answers are not scored, since the key alone does not show whether they are right: they '
            || 'match only part of it, or the log scores such answers otherwise. To score them, name a score for each '
            || 'round with --column is_correct=NAME.',
            n_ungraded, n_turns
        )
    from totals
    union all
    select
        'no_revisions',
        if(n_continued = 0, n_conversations, 0),
        format(
            'None of the {:,} conversations has a second answer, so there is no revision to measure. If the later '
            || 'rounds are in other files, import those too, with --column round=filename.',
            n_conversations
        )
    from totals
    union all
    select
        'missing_first_round',
        n_late,
        format('{:,} of {:,} conversations lack their first round, which is not scored.', n_late, n_conversations)
    from totals
    union all
    select
        'few_problems',
        n_problems,
        format(
            'The {:,} conversations cover only {:,} different {}. The intervals allow for that. To narrow them, log '
            || 'more problems, not more repeats.',
            n_conversations, n_problems, if(n_problems = 1, 'problem', 'problems')
        )
    from totals
    where n_problems < 100 and n_conversations >= 5 * n_problems
)

select $study as study, kind, n, note
from possible_warnings
where n > 0
