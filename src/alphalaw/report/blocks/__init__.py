"""The tables and figures that stand under a section's sentences. Each of them is called a block.

- `columns`, with columns.yaml, says how each column is titled, formatted and drawn.
- `table`, `chart` and `plot` are the three kinds of block.
- `captions` completes a table's caption from the columns that it shows.
- `traces` has the pieces of plotly's JSON that charts and plots share.
- `building` makes a block from its entry in sections/sections.yaml.

Every text in a block is plain text. Whatever shows it must escape it.
"""
