"""What an agent is told: the briefing, and recall on a prompt, a file or an error."""
