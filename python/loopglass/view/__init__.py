"""Pictures of a trace: the player, a still image, tables and the notebook magic."""
