"""What every network shares: layers, presets, devices and weight files."""
