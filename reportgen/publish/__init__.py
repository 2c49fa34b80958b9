"""Which pages a site has, and writing only those that changed."""
