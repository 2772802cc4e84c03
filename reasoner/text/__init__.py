"""Output for people. Everything here makes lines of styled text, and prints nothing."""
