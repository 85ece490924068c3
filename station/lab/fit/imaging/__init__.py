"""Train the three small networks of station.imaging."""
