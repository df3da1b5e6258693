"""The briefing for a case."""
