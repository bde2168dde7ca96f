"""Bundles: one study, with every reply that it uses, in a zip file that can be sent to someone else.

bundle_file.py  Writes the zip file, and unpacks one into a temporary ledger.
scrubbing.py    Takes API keys and this machine's paths out of the rows on their way in.
study_file.py   Writes the study.yaml with which the receiver can continue the study.
checking.py     Tries out an unpacked bundle, so that a damaged one is refused before it changes anything.
merging.py      Adds an unpacked bundle to the receiver's ledger.
"""
