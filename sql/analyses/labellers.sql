-- One row per scan or replay that has any exchange, with the model that labelled it. A study cannot change that model.
select study, min(labeller) as labeller from exchanges group by study
