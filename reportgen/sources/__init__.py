"""One file a job type: how its exports are read, and the rules that are its own. `registry` lists them."""
