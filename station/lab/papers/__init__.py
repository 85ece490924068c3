"""The experiments of the two papers, repeated on a folder of signatures."""
