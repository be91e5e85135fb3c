"""Discrimination and calibration, overall and center by center."""
