"""Many runs: choosing their settings, planning and sharding them, and carrying them out here or on a cluster."""
