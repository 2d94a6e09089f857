"""What an agent is told on a prompt, a file, a command or an error, and `why`."""
