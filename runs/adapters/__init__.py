"""An adapter only translates: settings into a command, and output into a report."""
