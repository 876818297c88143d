"""Runs the examples of the manual, and looks up what it quotes. docs/contributing/manual.md has the rules."""
