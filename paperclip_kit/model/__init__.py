"""The built-in model agent."""
