"""Our wire schema against the descriptor that the onnx package was built from."""

import shutil
import subprocess
from pathlib import Path

import onnx
from google.protobuf import descriptor_pb2, descriptor_pool

SCHEMA = Path(__file__).parents[3] / "proto" / "onnx.proto"
BULK_FIELDS = {"raw_data", "float_data", "double_data"}


def compile_schema(folder):
    output = folder / "schema.pb"
    compiler = shutil.which("protoc-c") or "protoc"
    command = [compiler, f"--descriptor_set_out={output}", SCHEMA.name]
    subprocess.run(command, cwd=SCHEMA.parent, check=True)

    pool = descriptor_pool.DescriptorPool()
    pool.Add(descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes()).file[0])
    return pool.FindFileByName(SCHEMA.name)


def compare(ours, official, visited):
    if ours.name in visited:
        return
    visited.add(ours.name)

    # The pre-scan keeps a bit for each field of a message.
    assert len(ours.fields) <= 64

    for field in ours.fields:
        twin = official.fields_by_name[field.name]
        assert (field.number, field.is_repeated) == (twin.number, twin.is_repeated), field.full_name

        if field.name in BULK_FIELDS:
            assert field.message_type.name == "Extent"
        elif (field.type, twin.type) != (field.TYPE_BYTES, field.TYPE_STRING):
            assert field.type == twin.type, field.full_name
            if field.message_type:
                compare(field.message_type, twin.message_type, visited)
            for value in field.enum_type.values if field.enum_type else []:
                assert value.number == twin.enum_type.values_by_name[value.name].number


def test_every_field_agrees_with_the_official_schema(tmp_path):
    messages = compile_schema(tmp_path).message_types_by_name
    visited = set()
    compare(messages["Model"], onnx.ModelProto.DESCRIPTOR, visited)
    compare(messages["Sequence"], onnx.SequenceProto.DESCRIPTOR, visited)
    assert visited == set(messages) - {"Extent"}
