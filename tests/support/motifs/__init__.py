"""What random graphs are made of: plain operators, and the patterns that rewrite rules look for.

A motif takes a graph and one of its values, and returns the name of its result, or None where it
cannot apply. Now and then it gets a number, an axis or an operand slightly wrong, as a near miss.
"""

# Importing a module registers its motifs. Their order decides which graph a seed gives.
from motifs import elementwise, norms, products, sequences, movement, rare, quantized, exact  # noqa: F401, I001
from motifs.parts import MOTIFS

__all__ = ["MOTIFS"]
