"""Finding, regime and locale in, document out. No Qt or SQL."""
