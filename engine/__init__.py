"""Pack and model in, explanation out. No Qt, SQL or sentences for customers."""
