"""Dimensions, variables, units and errors: the words that every layer shares."""
