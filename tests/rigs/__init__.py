"""Stand-ins for hardware, which the real client libraries and the real command talk to."""
