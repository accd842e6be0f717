"""Choosing what a skill covers: recipes mined from the docs, ranked and grouped."""
