"""The MCP server at /api/mcp. Its tools are shortcuts for the API's own routes."""
