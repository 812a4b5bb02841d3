"""All that a person or a model can ask for. An operation takes the open vault and a `Caller`, and returns values."""
