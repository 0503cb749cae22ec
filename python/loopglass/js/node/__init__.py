"""The Python side of Node's built-in modules. Each part is imported at its first use."""
