"""Time each stage, method and interface on this device."""
