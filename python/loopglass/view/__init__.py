"""Pictures of a trace: the player and a still image."""
