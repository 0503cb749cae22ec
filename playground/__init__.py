"""Builds the site: the playground, and the course in JupyterLite. `make site` runs it."""
