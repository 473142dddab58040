"""Running a model that carries state from one run to the next."""

from collections.abc import Mapping, Sequence
from typing import Any

from runnel._arguments import c_integer, c_name
from runnel._errors import InputError, UnsupportedError
from runnel._native import engine
from runnel._options import RunOptions
from runnel._session import InferenceSession


class Decoder:
    """One history of a session's model, whose caches stay inside it. One thread uses it at a time.

    `state` maps further outputs to the inputs whose next values they are. All state starts as
    zeros, and a cache as empty.
    """

    def __init__(self, session: InferenceSession, state: Mapping[str, str] | None = None) -> None:
        self._owner = session
        self._session = session._new_session()

        model = session._model
        caches = engine.model_caches(model.handle)
        pairs = {model.inputs.names[past]: model.outputs.names[present] for past, present in caches}
        pairs.update({name: output for output, name in (state or {}).items()})
        if not pairs:
            raise UnsupportedError(
                "the model has no input that Runnel knows as a decoder's cache: "
                "give `state`, a dict from each output to its input"
            )

        for name, output in pairs.items():
            self._session.bind_state(c_name(output), c_name(name))
        self._results = [name for name in model.outputs.names if name not in pairs.values()]

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """One step of any length. It gives the named outputs, or all that are not state.

        State that is in the feed replaces what the decoder has.
        """
        if not output_names and not self._results:
            raise InputError("every output is state: name those that you want")
        names = output_names or self._results
        return self._owner._run(self._session, names, input_feed, run_options)

    def cut(self, length: int) -> None:
        """Keeps only the first `length` tokens of the caches."""
        self._session.cut_caches(c_integer(length))

    def reset(self) -> None:
        self._session.reset_state()
