"""Learning from conversations, and the life of a memory afterwards. The clock and the model are passed in."""
