"""The readers of logs that belong to no domain. `io.reader` lists them."""
