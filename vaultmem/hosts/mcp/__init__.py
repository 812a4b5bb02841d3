"""Other agents, over the Model Context Protocol. They use the tools, and their conversations are not recorded."""
