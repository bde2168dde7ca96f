-- One row per model and dataset whose baseline was run with both stated probabilities and logprobs. difference is α
-- under logprobs minus α under stated probabilities. The two also differ in what the model sees of its first answer:
-- its own numbers, or only its top letter.
with

-- Summaries of per-problem α, over the problems that have one under both elicitations.
slopes as (
    select
        study, model, dataset, condition,
        median(stated.alpha) as median_stated,
        median(logprobs.alpha) as median_logprobs,
        avg(stated.alpha) as mean_stated,
        avg(logprobs.alpha) as mean_logprobs,
        stddev(stated.alpha) as sd_stated,
        stddev(logprobs.alpha) as sd_logprobs,
        avg(stated.bayes_reference) as bayes_reference_stated,
        avg(logprobs.bayes_reference) as bayes_reference_logprobs
    from problem_alpha as stated
    inner join problem_alpha as logprobs using (study, model, dataset, condition, problem_id, step)
    where
        study = $study and step = 1
        and (stated.elicitation, logprobs.elicitation) = ('stated', 'logprobs')
        and stated.alpha + logprobs.alpha is not null
    group by all
),

-- The paired t-test of those problems.
tests as (
    select slopes.*, n, estimate as t, p_value
    from estimates
    inner join slopes using (study, model, dataset, condition)
    where quantity = 't'
)

select
    study, model, dataset,
    estimate_a as alpha_stated,
    estimate_b as alpha_logprobs,
    difference, difference_low, difference_high, is_clear,
    coalesce(tests.n, 0) as n,
    tests.* exclude (study, model, dataset, condition, n),
    coalesce(note, case when tests.n is null then 'too few problems have a slope both ways' end) as note
from contrasts
left join tests using (study, model, dataset, condition)
where study = $study and factor = 'elicitation' and quantity = 'alpha'
order by model, dataset
