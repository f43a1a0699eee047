"""The server's side of model agents and Python agents: triggers, their API and their pages."""
