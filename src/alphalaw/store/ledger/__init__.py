"""The source of truth: every paid reply, and what each study asked for."""
