"""What a run may replace, move or keep in a results folder."""
