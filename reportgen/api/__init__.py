"""What the commands do, as functions. Each file imports only what its own job needs, which keeps start-up short."""
