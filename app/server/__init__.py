"""What the API and the pages share: access, state and work in the background."""
