"""A viewer's work and the runs that can be opened. Nothing here imports Streamlit."""
