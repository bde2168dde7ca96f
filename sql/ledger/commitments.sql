-- One row, with the dollars that a study has spent, reserved for its batches, and reserved for its calls in flight.
select
    (select coalesce(sum(spent_usd), 0) from studies where study = $study) as spent_usd,
    (select coalesce(sum(reserved_usd), 0) from batches where study = $study) as batched_usd,
    (select coalesce(sum(cost_usd), 0) from claims where study = $study) as in_flight_usd
