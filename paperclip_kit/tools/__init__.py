"""The tools of model agents and Python agents."""
