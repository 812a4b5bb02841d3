"""Who the agent is and how it stands with the person. Records are neutral, and interpreted only when read."""
