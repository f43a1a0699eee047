"""Every page, route and tool, found by itself and called in the process that times it."""
