"""report.html: one file that works offline, with its styles, scripts, figures and conversations inside it.

- `writer` renders the page and writes the file.
- page.html is the template of the whole page, and blocks.html has the macros for tables, charts and plots.
- page.css has the styles.
- figures.js draws the figures with plotly.js, and taps.js makes them usable with a finger.
- terms.js lets each term explain itself, with the definitions that `glossary` reads from the manual.
- `packing` packs conversations into the page. conversations.js unpacks and searches them, and transcripts.js shows one.
- page.js follows the address, to switch between studies and to open the conversations behind a number.
"""
