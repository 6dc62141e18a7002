"""Stories and the offline report. Nothing here imports Streamlit."""
