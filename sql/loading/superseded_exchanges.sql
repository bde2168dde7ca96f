-- One row is deleted per exchange of a scan that was labelled again, because its reply was different in a later export
-- of the log. Rows are inserted in the order in which the scan took them, so the last one stays.
delete from exchanges
where rowid in (
    select rowid
    from exchanges
    where study = $study
    qualify rowid < max(rowid) over (partition by problem_id, step)
)
