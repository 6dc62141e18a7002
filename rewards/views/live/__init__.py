"""What the browser needs to work out again, during a drag, figures that are no sums: advantages and the ceiling."""
