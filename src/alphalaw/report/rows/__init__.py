"""The rows of the results tables, as frozen dataclasses.

- `entries` has `Entry` and `Estimate`: what a row holds in one column.
- `row` has the base class `Row`, which every table, chart and plot is made of.
- `study`, `feedback`, `rounds`, `comparisons` and `paper` have a subclass for each table that sentences are about.

A subclass declares only the columns that Python code reads, so that mypy can check that code. A block in
sections/sections.yaml can show any column without a declaration. docs/tables.md is the full reference of the columns.

To use one more column in a sentence, add a field with the column's name. A field of type `Estimate` also gathers the
column's interval and counts.
"""
