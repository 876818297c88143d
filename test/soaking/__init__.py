"""The parts of test/soak."""
