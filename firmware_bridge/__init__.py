"""The serial link to the counter hardware."""
