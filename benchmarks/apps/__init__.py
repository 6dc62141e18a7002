"""The plain Streamlit apps that the dashboard is compared with."""
