"""Motion segmentation of feature trajectories."""

__version__ = "0.1.0"
