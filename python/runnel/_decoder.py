"""Running a model that carries state from one run to the next."""

from collections.abc import Mapping, Sequence
from typing import Any

from runnel import _c
from runnel._binding import c_integer, c_name
from runnel._errors import InputError, UnsupportedError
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
        pairs = {model.inputs.names[i]: model.outputs.names[o] for i, o in model.caches.items()}
        pairs.update({name: output for output, name in (state or {}).items()})
        if not pairs:
            raise UnsupportedError(
                "the model has no input that Runnel knows as a decoder's cache: "
                "give `state`, a dict from each output to its input"
            )

        for name, output in pairs.items():
            _c.session_bind_state(self._session.handle, c_name(output), c_name(name))
        self._state = {model.inputs.index(name) for name in pairs}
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
        return self._owner._run(self._session, names, input_feed, run_options, self._state)

    def cut(self, length: int) -> None:
        """Keeps only the first `length` tokens of the caches."""
        _c.session_cut_caches(self._session.handle, c_integer(length))

    def reset(self) -> None:
        _c.session_reset_state(self._session.handle)
