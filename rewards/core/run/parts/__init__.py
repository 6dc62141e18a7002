"""Steps that stay on disk, as Parquet files, and are reduced a piece at a time."""
