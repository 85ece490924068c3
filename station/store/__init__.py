"""Specimens, the audit log and the outbox, in one SQLite file."""
