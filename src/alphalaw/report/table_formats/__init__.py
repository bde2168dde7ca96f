"""Write any table, given as column names and rows, in a text format.

- `text` writes aligned plain text, CSV and Markdown.
- `latex` splits a table so that it fits a page, and `latex_text` wraps, measures and escapes the text of its cells.

A model's or a user's text always stays text. It can never act on the terminal, spreadsheet or document that shows it.
"""
