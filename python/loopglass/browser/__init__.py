"""The browser host's Python side: a page, its events and observers, and message ports.

A program reaches all of it through the loop. The classes are here for annotations and `except`:
`loopglass.browser.dom`, `.events`, `.observers`, `.ports` and `.timeline`.
"""
