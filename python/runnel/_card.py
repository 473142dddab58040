"""Model cards. Importing this loads their C library, and so libyaml."""

from __future__ import annotations

import os

from runnel._arguments import c_name
from runnel._native import cards, engine


class Card:
    def __init__(self, path: str, variant: str | None = None) -> None:
        self.handle = cards.load(os.fsencode(path), None if variant is None else c_name(variant))
        self.model_path = cards.model_path(self.handle)
        self.sample_rate = cards.sample_rate(self.handle)
        self.media_inputs = dict(cards.media_inputs(self.handle))
        self.has_vision = cards.has_vision(self.handle)
        self.has_results = self.has_vision or cards.has_results(self.handle)

    def apply_pins(self, options: engine.Options) -> None:
        cards.apply_pins(self.handle, options)

    def apply_stream(self, options: engine.StreamOptions) -> None:
        cards.apply_stream(self.handle, options)

    def load_model(self, options: engine.Options) -> engine.Model:
        model = cards.read_model(self.handle, options)
        cards.check_model(self.handle, model)
        return model
