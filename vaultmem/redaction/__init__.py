"""Finding passwords and keys in a text, and hiding them before the text is written."""
