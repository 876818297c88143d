"""Real control planes and allot processes on loopback. Start with the fixtures in conftest.py, and with lab.Lab."""
