"""Marks a class's answers to one question, for `loopglass grade`."""
