"""The file that `optimized_model_filepath` asks for.

Runnel optimizes at each load, into operators that no file has. So the file is the model as it was,
which gives a program that loads it later the same results.
"""

import os
import shutil
import tempfile
from pathlib import Path

from runnel._model import Model
from runnel._native import engine
from runnel.ort._errors import InvalidArgument, unserved
from runnel.ort._options import SessionOptions


def _check_a_copy_serves(model: Model, options: SessionOptions, target: Path) -> None:
    if target.suffix == ".ort" or options._entries.get("session.save_model_format") == "ORT":
        raise unserved(".ort files; give optimized_model_filepath the suffix .onnx")
    if model.card or options._weights or options._data_files:
        raise unserved("optimized_model_filepath for a card, or with weights from the options")

    file_count = len(engine.model_files(model.handle))
    if isinstance(model.source, bytes):
        finds_its_data = file_count == 0
    else:
        finds_its_data = file_count == 1 or Path(model.source).parent.samefile(target.parent)
    if not finds_its_data:
        raise unserved("optimized_model_filepath outside the folder of a model with external data")


def save_model(model: Model, options: SessionOptions) -> None:
    target = Path(options.optimized_model_filepath)
    try:
        _check_a_copy_serves(model, options, target)

        # The target may be the model itself, or be read by another process meanwhile.
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            if isinstance(model.source, bytes):
                draft.write_bytes(model.source)
            else:
                shutil.copyfile(model.source, draft)
            os.replace(draft, target)
    except OSError as error:
        raise InvalidArgument._saying(f"{target} cannot be written: {error.strerror}") from None
