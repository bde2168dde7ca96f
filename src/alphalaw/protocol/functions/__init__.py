"""Running a user's Python function as a verifier, a grader or an agent, and noticing when it has been edited.

A study whose function changes half way would mix two experiments, so it locks the function's fingerprint.

- `user_function.py` loads and calls the function, and builds its fingerprint. Start here.
- `user_modules.py` finds and runs the user's Python files.
- `code_hashes.py` hashes the code, and the values that the function was made with.
- `opened_files.py` hashes the other files that the function reads.
- `format_3_hash.py` is the hash that older stored studies locked.
"""
