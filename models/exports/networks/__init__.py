"""The networks, written as their authors write them, with nothing done for Runnel's sake."""
