"""What a client tells the server about its own machine and link."""
