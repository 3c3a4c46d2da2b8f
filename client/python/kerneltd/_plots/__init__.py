"""What `kerneltd.plots` draws with."""
