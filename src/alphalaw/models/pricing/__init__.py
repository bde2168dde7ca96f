"""What a call costs. A price that is not known is None, never zero.

accountant.py  Reserves the most that a call can cost, and then books what it did cost. Start here.
prices.py      One model's prices for each token, from the study's settings or from litellm's table.
off_peak.py    The hours in which a provider charges less.
"""
