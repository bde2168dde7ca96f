"""Deciding which logged turn follows which, for `logs.assemble`.

`continuations` joins conversations that a log splits, `teams` finds the peers of a debate, and `linking` numbers the
steps and gives each turn the feedback that came before it.
"""
