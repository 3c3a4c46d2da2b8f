"""Tables of options, from their columns to their results."""
