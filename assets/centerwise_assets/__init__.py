"""Styles, icons and scripts of the dashboard."""
