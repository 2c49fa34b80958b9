"""The nightly summary: one model, its gate, and a small formatter for each destination."""
