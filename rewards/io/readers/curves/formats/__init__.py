"""The files of trainers and trackers that are no tables, a module for each format."""
