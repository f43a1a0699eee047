"""From a package to rows: `planning` says what would happen, and `applying` does it."""
