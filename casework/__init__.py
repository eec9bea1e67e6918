"""The store: cases, contests, clocks and the audit trail."""
