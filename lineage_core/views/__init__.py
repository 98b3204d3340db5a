"""The pages of accounts, and those that every site has."""
