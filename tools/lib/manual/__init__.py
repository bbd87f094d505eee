"""Generates the API reference (tools/reference) and checks the manual (.ci/manual)."""
