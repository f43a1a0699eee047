"""Agents that are written as Python functions."""
