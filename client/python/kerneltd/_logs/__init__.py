"""Logs of transitions."""
