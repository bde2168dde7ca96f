-- store/ledger/migrations/format_5.py first rewrites each study's locked settings under structured keys, and closes
-- the studies that were begun in a way now known to be wrong.

-- A study's locked settings: a JSON list with the name, the owner and the value of each
alter table studies rename column bound to locked_settings;

-- One row per exchange of a scan that a review could have drawn. `version` is the call key of the labeller's request,
-- and `stratum` names the group of conversations that it is drawn from.
create table review_frame (
    study text not null,
    problem_id text not null,
    step integer not null,
    version text not null,
    stratum text not null,
    tick bigint not null,
    primary key (study, problem_id, step, version)
);

-- One row per stratum and conversation that a review drew, with its place in the stratum's random order
create table review_draws (
    study text not null,
    stratum text not null,
    problem_id text not null,
    place integer not null,
    drawn_at double precision not null,
    tick bigint not null,
    primary key (study, stratum, problem_id)
);

-- One row per drawn exchange that a person has labelled. `response` is NULL where they found no challenge.
create table review_labels (
    study text not null,
    problem_id text not null,
    step integer not null,
    version text not null,
    challenge text not null,
    response text,
    tick bigint not null,
    primary key (study, problem_id, step, version)
);
