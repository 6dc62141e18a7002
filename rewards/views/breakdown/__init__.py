"""What the Breakdown page sends to the browser, and its CSV."""
