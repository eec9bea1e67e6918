"""Drafting a pack from a model and its data: what can be seen is filled in, and the rest is asked."""
