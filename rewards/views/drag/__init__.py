"""What the browser needs to follow a knob that is inside the features: a threshold, a width or the discount."""
