"""Simulated multicenter trials, and what the frailty model makes of them."""
