"""Priors, the posterior of the variances, and the spread of effects over centers."""
