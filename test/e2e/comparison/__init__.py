"""Compares allot's forecasts with what real controllers do. test/compare-forecasts runs it."""
