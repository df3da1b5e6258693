"""Corrections from the past forecasts most like today's (Delle Monache 2011; Huang 2017)."""
