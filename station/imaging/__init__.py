"""Read a file; find, clean and judge a signature."""
