-- One row per model, dataset, elicitation and condition in which any study has finished, failed or skipped a trial.
select model, dataset, elicitation, condition from revisions
union
select model, dataset, elicitation, condition from failures
union
select model, dataset, elicitation, condition from skips
union
select model, 'transcripts', 'label', unnest([condition, condition || ' with ' || variant]) from exchanges
