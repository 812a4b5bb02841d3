"""Other agents, over the Model Context Protocol: the tools, and a way in for an agent's hooks."""
