"""An evaluation's figures as JSON, as tables, and as one HTML page."""
