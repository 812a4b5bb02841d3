"""One module per kind of note. They know the formats, and hold no policy about when to write."""
