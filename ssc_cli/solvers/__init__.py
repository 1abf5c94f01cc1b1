"""Problem -> Solution. `base` has the interface and `registry` the names."""
