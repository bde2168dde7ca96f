-- One row per study that uses a reply which calls itself simulated
select distinct study
from revisions
where prior_call_id in (select call_id from calls where contains(reply, '"system_fingerprint": "simulated"'))
