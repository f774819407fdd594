"""The folders that commands write for people: tables, pictures and report.html.

The command line uses `run`, `map` and `comparison`, and prints what `findings` says.
"""
