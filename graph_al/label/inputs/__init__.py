"""Reading a user's files as they were really saved."""
