"""The descriptions of runtime/base/members.h against the structs that they describe.

A member that a description misses is zero in a frozen model, and nothing else would say so.
"""

import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
STRUCT = re.compile(r"^(?:typedef )?struct (\w*) ?\{$(.*?)^\} ?(\w*);", re.S | re.M)
FUNCTION = re.compile(r"^(?:static )?void (\w+)\(rn_members \*members.*?^\}", re.S | re.M)


class Engine:
    """The structs and the list functions of some files, by their text without comments."""

    def __init__(self, texts):
        self.texts = {
            path: re.sub(r"/\*.*?\*/", "", text, flags=re.S) for path, text in texts.items()
        }
        self.structs = defaultdict(dict)
        for path, text in self.texts.items():
            for tag, body, name in STRUCT.findall(text):
                self.structs[name or tag][path] = dict(self.parse(body))

    @staticmethod
    def parse(body):
        for declaration in re.sub(r"union \{|\}|\[.*?\]", "", body).split(";"):
            if callback := re.search(r"\(\*(\w+)\)\(", declaration):
                yield callback[1], "void *"
            elif member := re.fullmatch(r"\s*(.*?)(\w+)\s*", declaration, re.S):
                yield member[2], member[1].strip()

    def members(self, name, path):
        """A name in a file means the file's own struct, or else a header's."""
        known = self.structs.get(name, {})
        headers = [members for where, members in known.items() if where.endswith(".h")]
        return known.get(path, headers[0] if headers else {})

    def listed(self, function, path):
        bodies = {found[1]: found[0] for found in FUNCTION.finditer(self.texts[path])}
        body = bodies[function]
        names = re.findall(r"RN_LIST_\w+\((?:members,\s+)?\w+,\s+([\w.]+)", body)
        names += re.findall(r"(?:list_\w+\(members, |for \()[^;]*?\w+->(\w+)", body)
        for callee in set(re.findall(r"\b(\w+)\(members,", body)) & set(bodies) - {function}:
            names += self.listed(callee, path)
        return names

    def missing(self, name, path, listed):
        for member, kind in self.members(name, path).items():
            inner = [each.partition(".")[2] for each in listed if each.startswith(f"{member}.")]
            if inner:
                yield from self.missing(kind, path, inner)
            elif member not in listed:
                yield f"{name}.{member}"

    def find(self, pattern):
        for path, text in self.texts.items():
            for found in re.finditer(pattern, text):
                yield path, *found.groups()

    def descriptions(self):
        """What is listed of each type in each file. A file may describe one in several ways."""
        listed = defaultdict(list)
        for path, name, function in self.find(r"= RN_STRUCT_TYPE\((\w+),\s+(\w+)\)"):
            if path.endswith(".c"):
                listed[name, path] += self.listed(function, path)
        for path, name in self.find(r"(?<!define )RN_OP_RAW_PARAMS\((\w+),"):
            fields = rf"ATTR\w*\((?:{name}, )?(\w+)[,)]"
            listed[name, path] += re.findall(fields, self.texts[path])
        return listed

    def unlisted(self):
        by_name = defaultdict(list)
        for (name, _), listed in self.descriptions().items():
            by_name[name] += listed
        return {
            member
            for name, path in self.descriptions()
            for member in self.missing(name, path, by_name[name])
        }

    def is_plain(self, name, path):
        kinds = self.members(name, path).values()
        return all("*" not in k and k != "size_t" and self.is_plain(k, path) for k in kinds)

    def undescribed_params(self):
        return {
            name
            for path, text in self.texts.items()
            for operator in re.findall(r"(?s)\nconst rn_op .*?\n\};", text)
            + re.findall(r"#define \w+(?:.*\\\n)+.*", text)
            for name in re.findall(r"(?:RN_OP_PARAMS|params_size = sizeof)\((\w+)", operator)
            if not re.search(r"\.(expand|params_type) =", operator)
            and (".id = " in operator or operator.startswith("#define"))
            and not self.is_plain(name, path)
        }


@pytest.fixture(scope="module")
def engine():
    folders = ("include", "runtime", "ops", "compiler", "codegen")
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.[ch]")]
    return Engine({path.relative_to(ROOT).as_posix(): path.read_text() for path in paths})


def test_every_member_is_listed_or_left_out_on_purpose(engine):
    assert engine.unlisted() == set()


def test_a_described_type_has_a_name_of_its_own(engine):
    names = {name for name, _ in engine.descriptions()}
    assert {"rn_node", "rn_packed_conv", "rn_scan_params"} <= names
    assert {name for name in names if len(engine.structs[name]) != 1} == set()


def test_params_with_a_pointer_or_a_size_are_described(engine):
    assert engine.undescribed_params() == set()


def test_what_is_prepared_is_listed(engine):
    for path, text in engine.texts.items():
        assert text.count(".prepare = ") == len(re.findall(r"\.list = \w", text)), path


def changed(engine, path, old, new):
    assert old in engine.texts[path]
    return Engine({**engine.texts, path: engine.texts[path].replace(old, new)})


def test_a_new_member_is_noticed(engine):
    grown = changed(engine, "ops/kernels/conv_pass.h", "uint8_t byte;", "uint8_t byte; int more;")
    assert grown.unlisted() == {"rn_conv_padding.more"}

    grown = changed(engine, "ops/control/scan.h", "bool batched;", "bool batched; int more;")
    assert grown.unlisted() == {"rn_scan_params.more"}

    grown = changed(engine, "ops/linalg/fused.h", "bool residual_last;", "size_t more;")
    assert {"rn_conv_params", "rn_matmul_params"} <= grown.undescribed_params()
