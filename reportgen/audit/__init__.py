"""Evidence for an auditor: the pack for a period, and checking a PDF against what it embeds."""
