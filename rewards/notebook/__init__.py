"""The Python functions for reports and exports, and what a notebook shows: tables, figures and the widget."""
