"""Tests of loopglass.js.

compare.py   the random programs of tests/oracle and tests/chromium, run as JavaScript
programs/    programs that print the same on loopglass as on Node; see test_like_node.py
"""
