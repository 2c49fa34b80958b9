"""Judging runs: each by its own facts, and then in the light of its job's history."""
