"""A run along training: what the browser is sent, and the Plotly figure."""
