-- store/ledger/format_3.py first rewrites the JSON that the rows hold.

-- One row per cell, problem, step, agent and source at which a user's function has judged
create table verdicts_by_source (
    study text not null,
    model text not null,
    dataset text not null,
    elicitation text not null,
    condition text not null,
    problem_id text not null,
    step integer not null,
    agent integer not null,
    source integer not null,
    record text not null,
    primary key (study, model, dataset, elicitation, condition, problem_id, step, agent, source)
);
insert into verdicts_by_source
select study, model, dataset, elicitation, condition, problem_id, step, 0, 0, record from verdicts;
drop table verdicts;
alter table verdicts_by_source rename to verdicts;
