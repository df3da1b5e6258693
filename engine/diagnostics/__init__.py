"""When to trust a correction (Eslami 2020)."""
