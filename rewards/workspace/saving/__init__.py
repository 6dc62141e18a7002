"""Work that saves itself: its format, its files, and how tabs and links share it."""
