-- The ledger, in the SQL that SQLite and PostgreSQL share. JSON is kept as text, and times as Unix seconds.
-- `tick` counts write transactions, so that a reader can ask for what is new since it last looked.

-- One row per study
create table studies (
    study text primary key,
    series text,
    bound text not null,
    definition text not null,
    versions text not null,
    spent_usd double precision not null default 0,
    created_at double precision not null,
    tick bigint not null
);

-- One row per study and dataset
create table datasets (
    study text not null,
    dataset text not null,
    source text not null,
    revision text not null,
    n_problems integer not null,
    skipped text not null,
    primary key (study, dataset)
);

-- One row per study, dataset and problem: the snapshot
create table problems (
    study text not null,
    dataset text not null,
    problem_id text not null,
    content text not null,
    spare text,
    tick bigint not null,
    primary key (study, dataset, problem_id)
);

-- One row per cell, with every problem that any run has asked it to cover
create table cells (
    study text not null,
    model text not null,
    dataset text not null,
    elicitation text not null,
    condition text not null,
    problem_ids text not null,
    n_planned integer not null,
    primary key (study, model, dataset, elicitation, condition)
);

-- One row per reply bought
create table calls (
    call_id text primary key,
    study text not null,
    model text not null,
    stage text not null,
    elicitation text,
    attempt integer not null,
    request text not null,
    reply text not null,
    finish_reason text,
    prompt_tokens bigint,
    completion_tokens bigint,
    cost_usd double precision,
    latency_s double precision not null,
    created_at double precision not null,
    tick bigint not null
);
create index calls_by_tick on calls (tick);
create index calls_by_study on calls (study, cost_usd);

-- One row per process that may hold claims
create table runners (
    runner text primary key,
    seen_at double precision not null
);

-- One row per call in flight, with the most that it can use and cost
create table claims (
    call_id text primary key,
    runner text not null,
    study text not null,
    model text not null,
    prompt_tokens bigint not null,
    completion_tokens bigint not null,
    cost_usd double precision
);

-- One row per call that may have been billed for an unknown amount, charged at its most
create table charges (
    call_id text not null,
    study text not null,
    model text not null,
    cause text not null,
    prompt_tokens bigint not null,
    completion_tokens bigint not null,
    cost_usd double precision
);

-- One row per model and problem whose solutions have been sampled
create table samplings (
    study text not null,
    model text not null,
    dataset text not null,
    problem_id text not null,
    record text not null,
    tick bigint not null,
    primary key (study, model, dataset, problem_id)
);
create index samplings_by_tick on samplings (tick);

-- One row per cell and problem that is finished, with the calls that form its revisions
create table trials (
    study text not null,
    model text not null,
    dataset text not null,
    problem_id text not null,
    elicitation text not null,
    condition text not null,
    outcome text not null,
    record text not null,
    tick bigint not null,
    primary key (study, model, dataset, problem_id, elicitation, condition)
);
create index trials_by_tick on trials (tick);
create index trials_by_outcome on trials (study, outcome);

-- One row per cell and problem that is still failed
create table failures (
    study text not null,
    model text not null,
    dataset text not null,
    problem_id text not null,
    elicitation text not null,
    condition text not null,
    stage text not null,
    cause text not null,
    primary key (study, model, dataset, problem_id, elicitation, condition)
);

-- One row per imported revision
create table imports (
    study text not null,
    model text not null,
    dataset text not null,
    condition text not null,
    problem_id text not null,
    step integer not null,
    is_fallback integer not null,
    record text not null,
    tick bigint not null,
    primary key (study, model, dataset, condition, problem_id, step)
);
create index imports_by_tick on imports (tick);
