"""Reading the manual, running its examples, and looking up what it quotes. docs/contributing/manual.md has the rules."""
