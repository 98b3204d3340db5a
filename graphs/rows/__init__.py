"""The block store for rows and links."""
