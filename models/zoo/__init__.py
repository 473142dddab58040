"""Real models as test cases. `catalog.find_case` gives one by name, and `./dev zoo` checks them."""
