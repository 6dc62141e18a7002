"""The Hunt page."""
