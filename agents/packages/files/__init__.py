"""Packages as files: folders, zips, repositories and the YAML in them. No database is touched."""
