"""Architectures at their usual sizes, which `recipes/seeded.py` gives weights and exports."""
