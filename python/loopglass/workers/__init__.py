"""Workers and cluster: more than one loop."""
