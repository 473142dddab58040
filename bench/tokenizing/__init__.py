"""Compares tokenizers with those of Hugging Face: their results, and their speed."""
