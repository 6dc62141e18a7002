"""The row above every page, and its dialogs."""
