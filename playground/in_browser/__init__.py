"""The part of the site that runs under Pyodide."""
