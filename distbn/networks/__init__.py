"""Parameterised Bayesian networks: fitting to a dataset, and sampling."""
