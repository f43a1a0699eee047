"""What every app builds on: errors, model bases, transactions, the API router, the admin base."""
