"""Trades that were made elsewhere, as episodes under the `trading` preset."""
