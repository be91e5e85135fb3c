"""Survival curves, Cox and frailty models."""
