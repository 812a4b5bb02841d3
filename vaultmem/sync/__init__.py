"""Making one vault of what a file sync brings from two machines."""
