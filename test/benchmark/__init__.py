"""What test/bench measures. Control planes and allot processes come from the end-to-end harness."""
