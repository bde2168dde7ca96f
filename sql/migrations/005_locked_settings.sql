-- store/ledger/migrations/format_5.py first rewrites each study's locked settings under structured keys, and closes
-- the studies that were begun in a way now known to be wrong.

-- A study's locked settings: a JSON list with the name, the owner and the value of each
alter table studies rename column bound to locked_settings;
