"""What the browser is sent of a run along training."""
