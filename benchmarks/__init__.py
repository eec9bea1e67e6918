"""Contestable beside its peers, on the same cases. Run `python -m benchmarks --help`."""
