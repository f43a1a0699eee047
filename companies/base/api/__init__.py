"""The API's plumbing: routes, request bodies, reply shapes and errors."""
