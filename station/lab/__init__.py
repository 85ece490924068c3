"""Measure and refit the methods. The daemon never imports this package."""
