"""How the models are fetched or exported. `models/zoo.yaml` names each recipe as MODULE.FUNCTION.

A recipe takes a catalog entry and a path, writes the model there, and returns its sets of inputs.
Its module is imported only when a model has to be made, since PyTorch takes seconds to import.
"""
