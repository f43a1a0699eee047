"""From rows to a package's files."""
