"""Experiments that run a program many times. They steer the core's chooser and decide no order."""
