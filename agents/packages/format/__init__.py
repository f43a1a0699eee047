"""What a package's files mean. No database is touched."""
