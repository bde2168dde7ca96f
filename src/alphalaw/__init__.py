"""Measure how language models revise their beliefs. These names are the whole public library."""

from alphalaw.controller import Controller, Correction
from alphalaw.estimators.coefficients import Tau, tau
from alphalaw.estimators.fit import Estimate
from alphalaw.estimators.headline import censored
from alphalaw.estimators.linear import pooled, within
from alphalaw.estimators.revisions import Revisions
from alphalaw.law import fixed_point, hilbert_distance, kl_divergence, regime, update

__all__ = [
    "Controller",
    "Correction",
    "Estimate",
    "Revisions",
    "Tau",
    "censored",
    "fixed_point",
    "hilbert_distance",
    "kl_divergence",
    "pooled",
    "regime",
    "tau",
    "update",
    "within",
]
