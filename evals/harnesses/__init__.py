"""The ways in which a solver meets a skill."""
