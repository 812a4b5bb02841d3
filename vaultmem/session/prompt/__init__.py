"""What a session's model is told: a system section that seldom changes, and short messages at the tail."""
