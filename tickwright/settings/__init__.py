"""One flat list of settings, each from a flag, else a variable, else a file."""
