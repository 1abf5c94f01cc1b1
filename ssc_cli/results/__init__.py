"""Runs on disk: one HDF5 file each, and the tables merged from them."""
