"""The comparison with Chromium.

engine.py    runs JavaScript in headless Chromium, with page.js inside the page
programs.py  the browser's statements for the random programs
ports.py     statements about MessageChannel, which both hosts have
chunks.py    a page that works in chunks, to compare frames and time
compare.py   compares and records: python -m tests.chromium.compare --help
"""
