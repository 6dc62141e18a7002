"""Runs, specs and scoring. All reward arithmetic lives here."""
