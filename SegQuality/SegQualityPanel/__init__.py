"""The parts of the SegQuality panel. What needs no Qt is in `SegQualityLib.scene`."""
