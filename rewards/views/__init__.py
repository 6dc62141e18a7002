"""What the browser is sent, and Plotly figures. Nothing here imports Streamlit."""
