"""Holds loopglass against unmodified Node and Chromium, on their real clocks."""
