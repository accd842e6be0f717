"""The model that runs on this computer, with no key."""
