"""Take a picture of the document at the counter: one module a source."""
