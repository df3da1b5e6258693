"""Public and local feeds: where their files are, and how they are fetched."""
