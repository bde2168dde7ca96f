-- store/ledger/format_3.py first rewrites the JSON that the rows hold.

-- One row per cell, problem, step, agent and source at which a user's function has judged, and per reply graded
create table verdicts_by_source (
    study text not null,
    model text not null,
    dataset text not null,
    elicitation text not null,
    condition text not null,
    problem_id text not null,
    step integer not null,
    agent integer not null,
    source text not null,
    record text not null,
    primary key (study, model, dataset, elicitation, condition, problem_id, step, agent, source)
);
insert into verdicts_by_source
select study, model, dataset, elicitation, condition, problem_id, step, 0, '0', record from verdicts;
drop table verdicts;
alter table verdicts_by_source rename to verdicts;

-- One row per imported revision or turn. Its trial, agent and team are empty where the log gives none.
create table imports_by_agent (
    study text not null,
    model text not null,
    dataset text not null,
    condition text not null,
    problem_id text not null,
    step integer not null,
    trial text not null default '',
    agent text not null default '',
    team text not null default '',
    is_fallback integer not null,
    record text not null,
    tick bigint not null,
    primary key (study, model, dataset, condition, problem_id, step, trial, agent, team)
);
insert into imports_by_agent
select study, model, dataset, condition, problem_id, step, '', '', '', is_fallback, record, tick from imports;
drop table imports;
alter table imports_by_agent rename to imports;
create index imports_by_tick on imports (tick);
