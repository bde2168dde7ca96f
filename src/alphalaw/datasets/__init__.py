"""Problems, from published benchmarks and from the user's own files.

A study calls `dataset.load_dataset`. That gets a file's rows from `tabular`, and `reader` turns each into a `Problem`.

- `problem`: `Problem`, which is all that the rest of alphalaw sees of a row.
- `dataset`: `Dataset`, and loading one by name, from a file or from memory.
- `hub`: the benchmarks that are downloaded by name.
- `base_rates`: a generated dataset whose true priors are known. `starter.jsonl` is a small bundled one.
- `reader`: the steps from rows to problems, and the checks on a file as a whole.
- `layouts`: recognising a published benchmark by its columns, and its special rules.
- `columns`: which column holds which field.
- `draft`: a row on its way to being a problem, and the errors that drop a row.
- `options`: options that carry labels, or that stand inside the question.
- `option_order`: whether a problem's options may be shuffled.
- `answer_keys`: which option an answer key names, or which open answer it holds.
- `answer_text`: cleaning the text of an answer. Replies and logs are cleaned in the same way.
"""
