-- One row per kind of flaw that an imported log's turns show
insert into log_warnings by name
with logged as (
    select
        *,
        lead(is_correct) over conversation as next_is_correct,
        lead(step) over conversation is not null as is_continued
    from turns
    where study = $study and elicitation = 'imported'
    window conversation as (partition by model, dataset, condition, problem_id, trial, agent order by step)
),

totals as (
    select
        count(*) as n_turns,
        count(distinct (dataset, problem_id)) as n_problems,
        count(distinct (model, dataset, condition, problem_id, trial, agent)) as n_conversations,
        count(is_correct) filter (answer is not null) as n_graded,
        count(*) filter (is_correct) as n_right,
        count(*) filter (fallback_reason = $error) as n_errors,
        count(*) filter (fallback_reason <> $error) as n_unread
    from logged
),

constant_models as (
    select
        model,
        count(confidence) as n,
        format('{} gives {:g}%', model, 100 * min(confidence)) as finding
    from logged
    group by model
    having n >= 10 and min(confidence) = max(confidence)
),

-- Where only outcomes are logged, one that never changes may have been carried forward without asking.
starts as (
    select
        model,
        count(*) filter (step = 0 and is_correct) as first_right,
        count(*) filter (step = 0 and not is_correct) as first_wrong,
        count(*) filter (is_correct) as n_right,
        count(*) filter (not is_correct) as n_wrong,
        count(*) filter (is_correct and not next_is_correct) as n_lost,
        count(*) filter (not is_correct and next_is_correct) as n_mended,
        count(answer) = 0 as is_outcome_only
    from logged
    where is_continued
    group by model, dataset, condition
),

selections as (
    select first_right as n, 'Only right first answers were continued ({:,}), so no rate of recovery can be read.' as note
    from starts
    where first_right >= 10 and first_wrong = 0
    union all
    select first_wrong, 'Only wrong first answers were continued ({:,}), so no rate of giving up can be read.'
    from starts
    where first_wrong >= 10 and first_right = 0
    union all
    select
        n_wrong,
        'None of {:,} failures is followed by a success. They may have been carried forward without asking again, '
        || 'so no rate of recovery can be read.'
    from starts
    where is_outcome_only and first_wrong > 0 and n_wrong >= 20 and n_mended = 0 and n_lost > 0
    union all
    select
        n_right,
        'None of {:,} successes is followed by a failure. They may have been carried forward without asking again, '
        || 'so no rate of giving up can be read.'
    from starts
    where is_outcome_only and first_right > 0 and n_right >= 20 and n_lost = 0 and n_mended > 0
),

selected as (
    select sum(n) as n_selected, format(note, n_selected::bigint) as sentence
    from selections
    group by note
),

found as (
    select 'selected' as kind, sum(n_selected) as n, string_agg(sentence, ' ' order by sentence) as note
    from selected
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
        format('{:,} of {:,} turns hold an error message in place of an answer; they are not scored.', n_errors, n_turns)
    from totals
    union all
    select
        'unread',
        n_unread,
        format('In {:,} of {:,} turns no answer could be read; they are not scored.', n_unread, n_turns)
    from totals
    union all
    select
        'none_right',
        n_graded,
        format('None of {:,} answers matches its key. Is one a letter, and the other an index or a text?', n_graded)
    from totals
    where n_graded >= 10 and n_right = 0
    union all
    select
        'few_problems',
        n_problems,
        format(
            '{:,} conversations come from only {:,} problems. Intervals allow for that, and more trials narrow them little.',
            n_conversations, n_problems
        )
    from totals
    where n_problems < 100 and n_conversations >= 5 * n_problems
)

select $study as study, kind, n, note
from found
where n > 0
