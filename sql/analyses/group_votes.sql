-- One row per team and step, with lists that have an entry for each of its conversations, all in the same order.
--
-- It sets the team's majority vote after each round beside two things that the same money could have paid for: a vote
-- among first answers alone, and a vote among the first answers of one member.
--
-- An agent votes with its latest turn, and abstains if that could not be read. A vote scores the share of the answers
-- tied for first place that are right. A cost is NULL if any part of it is unknown.
with team_turns as (
    select
        *,
        {dataset: dataset, elicitation: elicitation, condition: condition, team: team} as team_key,
        -- A turn's further draws are made for the vote at equal cost, so only one draw counts as the debate's cost.
        cost_usd / greatest(coalesce(len(draws), 1), 1) as debate_cost_usd
    from turns
    where study = $study and team is not null
),

step_costs as (
    select
        team_key,
        step,
        list_sort(list(distinct model)) as models,
        count(*) as n_turns,
        if(count(debate_cost_usd) = count(*), sum(debate_cost_usd), null) as step_cost_usd
    from team_turns
    group by team_key, step
),

-- How many first answers from each agent would cost as much as the debate so far. Where costs are unknown, replies are
-- counted instead.
budgets as (
    select
        *,
        if(
            bool_and(step_cost_usd is not null) over so_far and first(step_cost_usd) over so_far > 0,
            sum(step_cost_usd) over so_far / first(step_cost_usd) over so_far,
            sum(n_turns) over so_far / first(n_turns) over so_far
        ) as answers_per_agent
    from step_costs
    window so_far as (partition by team_key order by step)
),

-- Each agent's first turn, with the "member" that it belongs to: something that could have answered in the team's
-- place. In a team of several models, a member is a model. In a log of one model it is an agent, since agents may have
-- had different roles. A run's copies of one model are all alike, so that team has no members.
first_turns as (
    select
        *,
        row_number() over (conversation order by agent) as seat,
        count(*) over conversation as n_agents,
        case
            when count(distinct model) over conversation > 1 then model
            when elicitation = 'imported' then agent
        end as member,
        avg(debate_cost_usd) over (partition by team_key) as usual_cost_usd
    from team_turns
    where step = 0
    window conversation as (partition by team_key, problem_id, trial)
),

-- How many answers each member could give for the cost of the debate so far. A cheaper member can give more.
member_budgets as (
    select
        team_key,
        budgets.step,
        member,
        coalesce(nullif(avg(debate_cost_usd), 0) / any_value(usual_cost_usd), 1) as relative_cost,
        -- The 1e-6, here and below, keeps a whole number from being rounded down by floating-point error.
        greatest(floor(answers_per_agent * max(n_agents) / relative_cost + 1e-6), 1) as n_affordable,
        bool_or(len(draws) > 1) as has_draws
    from budgets
    inner join first_turns using (team_key)
    where member is not null and budgets.step > 0
    group by team_key, budgets.step, member, answers_per_agent
),

-- Every draw of every first turn.
first_answers as (
    select
        team_key, problem_id, trial, seat, n_agents, member,
        unnest(coalesce(draws, [answer])) as answer,
        unnest(coalesce(draws_correct, [is_correct])) as is_correct,
        generate_subscripts(coalesce(draws, [answer]), 1) as draw
    from first_turns
),

-- Each agent's latest turn at each step. An agent that has stopped keeps its last one.
latest_turns as (
    select team_key, budgets.step, problem_id, trial, answer, is_correct, probabilities, fallback_reason
    from budgets
    inner join team_turns using (team_key)
    where team_turns.step <= budgets.step
    qualify team_turns.step = max(team_turns.step) over (partition by team_key, budgets.step, problem_id, trial, agent)
),

-- The ballots of the three polls: the debate's, that of first answers at equal cost, and each member's own.
ballots as (
    select team_key, step, problem_id, trial, answer, is_correct, 'debate' as poll, null as member
    from latest_turns
    where answer is not null
    union all
    select team_key, step, problem_id, trial, answer, is_correct, 'equal_cost', null
    from budgets
    inner join first_answers using (team_key)
    -- The agents take turns to add a draw, until the money runs out.
    where answer is not null and (draw - 1) * n_agents + seat <= answers_per_agent * n_agents + 1e-6
    union all
    select team_key, step, problem_id, trial, answer, is_correct, 'member', member
    from member_budgets
    inner join first_answers using (team_key, member)
    where answer is not null
    qualify
        row_number() over (partition by team_key, step, problem_id, trial, member order by draw, seat) <= n_affordable
),

-- The votes for each answer in each poll.
tallies as (
    select
        team_key, step, problem_id, trial, poll, member,
        avg(is_correct::integer) as is_right,
        count(*) as n_for,
        n_for = max(n_for) over (partition by team_key, step, problem_id, trial, poll, member) as is_leading
    from ballots
    group by team_key, step, problem_id, trial, poll, member, answer
),

-- The outcome of each poll.
polls as (
    select
        team_key, step, problem_id, trial, poll, member,
        avg(is_right) filter (is_leading) as score,
        sum(n_for) as n_cast,
        count(*) = 1 as is_unanimous,
        -- By how many votes the best right answer leads the best wrong one.
        coalesce(max(n_for) filter (is_right > 0), 0) - coalesce(max(n_for) filter (is_right < 1), 0) as right_lead
    from tallies
    group by team_key, step, problem_id, trial, poll, member
),

-- The two polls of the whole team, side by side.
votes as (
    select
        team_key, step, problem_id, trial,
        any_value(score) filter (poll = 'debate') as vote,
        any_value(is_unanimous) filter (poll = 'debate') as is_unanimous,
        any_value(right_lead) filter (poll = 'debate') as right_lead,
        any_value(score) filter (poll = 'equal_cost') as equal_cost_vote,
        any_value(n_cast) filter (poll = 'equal_cost') as n_first_answers
    from polls
    group by team_key, step, problem_id, trial
),

abstentions as (
    select team_key, step, problem_id, trial, count(fallback_reason) as n_unread
    from latest_turns
    group by team_key, step, problem_id, trial
),

first_revisions as (
    from revisions
    where step = 1
),

-- Each conversation. It gets a correct_index only if all its agents have the same candidates in the same order, which
-- the medians below need.
conversations as (
    select
        team_key, problem_id, trial,
        max(n_agents) as n_agents,
        coalesce(min(wording), 0) as wording,
        if(count(distinct (candidates, correct_index)) filter (candidates is not null) = 1, max(correct_index), null)
        as correct_index
    from first_turns
    left join first_revisions using (study, model, dataset, elicitation, condition, problem_id, trial, agent)
    group by team_key, problem_id, trial
),

-- The median of the agents' probabilities for each candidate.
medians as (
    select team_key, step, problem_id, trial, place, median(probability) as probability
    from latest_turns, unnest(probabilities) with ordinality as entries (probability, place)
    group by team_key, step, problem_id, trial, place
),

-- The share of those medians that lies on the correct candidate.
forecasts as (
    select
        team_key, step, problem_id, trial,
        sum(probability) filter (place = correct_index + 1) / greatest(sum(probability), 1e-12) as on_key
    from medians
    inner join conversations using (team_key, problem_id, trial)
    group by team_key, step, problem_id, trial
),

-- Each member's poll, as one struct.
member_votes as (
    select
        team_key,
        step,
        {
            name: member,
            has_draws: coalesce(has_draws, false),
            n_affordable: n_affordable::integer,
            n_drawn: median(n_cast)::integer,
            scores: list(score order by problem_id, trial)
        } as member_vote
    from member_budgets
    inner join conversations using (team_key)
    left join polls using (team_key, step, problem_id, trial, member)
    group by team_key, step, member, has_draws, n_affordable
),

members as (
    select team_key, step, list(member_vote order by member_vote.name) as members
    from member_votes
    group by team_key, step
),

peer_signals as (
    from signals
    where channel = 'peer'
),

silent_conditions as (
    from conditions
    where verifier = 'silent'
),

-- The teams whose agents really saw each other. An import gives peers to every team, even under a condition whose name
-- says that it had none.
teams_with_peers as (
    select distinct team_key
    from team_turns
    semi join peer_signals using (study, model, dataset, elicitation, condition)
    anti join silent_conditions using (study, condition)
)

select
    $study as study,
    unnest(team_key),
    step,
    models,
    step_cost_usd as cost_usd,
    max(n_agents) as n_agents,
    team_key not in (from teams_with_peers) as is_reflection,
    avg(is_unanimous::integer) as agreement,
    median(n_first_answers)::integer as equal_cost_votes,
    median(floor(answers_per_agent * n_agents + 1e-6))::integer as affordable_votes,
    any_value(members) as members,
    count(vote) as n_votes,
    sum(vote) as n_vote_right,
    list(problem_id order by problem_id, trial) as problems,
    list(wording order by problem_id, trial) as wordings,
    list(vote order by problem_id, trial) as votes,
    list(equal_cost_vote order by problem_id, trial) as first_votes,
    list(coalesce(right_lead, 0) order by problem_id, trial) as right_leads,
    list(coalesce(n_unread, 0) order by problem_id, trial) as n_unread,
    list(on_key order by problem_id, trial) as on_key
from budgets
inner join conversations using (team_key)
left join votes using (team_key, step, problem_id, trial)
left join abstentions using (team_key, step, problem_id, trial)
left join members using (team_key, step)
left join forecasts using (team_key, step, problem_id, trial)
group by team_key, step, models, step_cost_usd
order by team_key, step
