"""Plotly figures, one module for each page that has them."""
