"""The `alphalaw` command. Each command turns its flags into a call to `alphalaw.api`, and prints the result.

`main` is the entry point, and `commands` lists the commands. Each is a function in one of these modules:

- `running`: run, plan, analyze and serve. `study_flags` has the flags of the first two.
- `problems`, `importing` and `showing`: problems, import and show.
- `transcripts`: scan and replay.
- `reviewing`: review.
- `reading`: report, sql and export.
- `comparing`: compare and check.
- `workspace`: status, abandon, bundle and delete.

`flags` has what several commands' flags share, and `terminal` does all the printing.

To add a command, write its function and list it in `commands`. The `Args` of its docstring become its --help.
"""
