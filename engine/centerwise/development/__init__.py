"""Developing a prognostic model, validating it and putting it to use."""
