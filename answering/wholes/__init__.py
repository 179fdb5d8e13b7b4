"""Questions about documents as wholes, which the best five passages cannot answer."""
