"""alibi's anchors, run in an environment of their own."""
