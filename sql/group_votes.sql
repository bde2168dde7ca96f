-- One row per team and step, with lists over its conversations, in one order. An agent votes with its latest answer.
-- A vote scores the share of the answers tied for first that are right. A cost is NULL if any part is unknown.
with members as (
    select
        *,
        {dataset: dataset, elicitation: elicitation, condition: condition, team: team} as team_key,
        -- The further draws are bought for the vote at equal cost, and are no part of the debate.
        cost_usd / greatest(coalesce(len(draws), 1), 1) as own_cost_usd
    from turns
    where study = $study and team is not null
),

steps as (
    select
        team_key,
        step,
        list_sort(list(distinct model)) as models,
        count(*) as n_turns,
        if(count(own_cost_usd) = count(*), sum(own_cost_usd), null) as step_cost_usd
    from members
    group by team_key, step
),

-- How many first answers from each agent the debate so far would buy: by cost, or else by replies.
budgets as (
    select
        *,
        if(
            bool_and(step_cost_usd is not null) over so_far and first(step_cost_usd) over so_far > 0,
            sum(step_cost_usd) over so_far / first(step_cost_usd) over so_far,
            sum(n_turns) over so_far / first(n_turns) over so_far
        ) as each_affords
    from steps
    window so_far as (partition by team_key order by step)
),

openings as (
    select
        *,
        row_number() over (conversation order by agent) as seat,
        count(*) over conversation as n_agents
    from members
    where step = 0
    window conversation as (partition by team_key, problem_id, trial)
),

first_answers as (
    select
        team_key, problem_id, trial, seat, n_agents,
        unnest(coalesce(draws, [answer])) as answer,
        unnest(coalesce(draws_correct, [is_correct])) as is_correct,
        generate_subscripts(coalesce(draws, [answer]), 1) as draw
    from openings
),

latest as (
    select team_key, budgets.step, problem_id, trial, answer, is_correct, probabilities
    from budgets
    inner join members using (team_key)
    where members.step <= budgets.step and answer is not null
    qualify members.step = max(members.step) over (partition by team_key, budgets.step, problem_id, trial, agent)
),

ballots as (
    select team_key, step, problem_id, trial, answer, is_correct, true as is_debate
    from latest
    union all
    select team_key, step, problem_id, trial, answer, is_correct, false
    from budgets
    inner join first_answers using (team_key)
    where answer is not null and (draw - 1) * n_agents + seat <= each_affords * n_agents + 1e-6
),

leaders as (
    select
        team_key, step, problem_id, trial, is_debate,
        avg(is_correct::integer) as is_right,
        count(*) as n_for,
        sum(n_for) over ballot as n_cast
    from ballots
    group by team_key, step, problem_id, trial, is_debate, answer
    window ballot as (partition by team_key, step, problem_id, trial, is_debate)
    qualify n_for = max(n_for) over ballot
),

votes as (
    select
        team_key, step, problem_id, trial,
        avg(is_right) filter (is_debate) as vote,
        bool_and(n_for = n_cast) filter (is_debate) as is_unanimous,
        avg(is_right) filter (not is_debate) as equal_cost_vote,
        max(n_cast) filter (not is_debate) as n_first_answers
    from leaders
    group by team_key, step, problem_id, trial
),

-- A median needs the same candidates, in the same order, for every agent.
conversations as (
    select
        team_key, problem_id, trial,
        max(n_agents) as n_agents,
        coalesce(min(wording), 0) as wording,
        if(count(distinct (candidates, correct_index)) filter (candidates is not null) = 1, max(correct_index), null)
        as correct_index
    from openings
    left join (from revisions where step = 1)
        using (study, model, dataset, elicitation, condition, problem_id, trial, agent)
    group by team_key, problem_id, trial
),

medians as (
    select team_key, step, problem_id, trial, place, median(probability) as probability
    from latest, unnest(probabilities) with ordinality as each (probability, place)
    group by team_key, step, problem_id, trial, place
),

forecasts as (
    select
        team_key, step, problem_id, trial,
        sum(probability) filter (place = correct_index + 1) / greatest(sum(probability), 1e-12) as on_key
    from medians
    inner join conversations using (team_key, problem_id, trial)
    group by team_key, step, problem_id, trial
),

listening as (
    select distinct team_key
    from members
    semi join signals using (study, model, dataset, elicitation, condition)
)

select
    $study as study,
    unnest(team_key),
    step,
    models,
    step_cost_usd as cost_usd,
    max(n_agents) as n_agents,
    team_key not in (from listening) as is_reflection,
    avg(is_unanimous::integer) as agreement,
    median(n_first_answers)::integer as equal_cost_votes,
    median(floor(each_affords * n_agents + 1e-6))::integer as affordable_votes,
    count(vote) as n_votes,
    sum(vote) as n_vote_right,
    list(problem_id order by problem_id, trial) as problems,
    list(wording order by problem_id, trial) as wordings,
    list(vote order by problem_id, trial) as votes,
    list(equal_cost_vote order by problem_id, trial) as first_votes,
    list(on_key order by problem_id, trial) as on_key
from budgets
inner join conversations using (team_key)
left join votes using (team_key, step, problem_id, trial)
left join forecasts using (team_key, step, problem_id, trial)
group by team_key, step, models, step_cost_usd
order by team_key, step
