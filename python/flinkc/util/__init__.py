"""What `pyflink.util` has for users."""
