import pytest
import yaml

from adapt.documents import load_yaml, read_document
from adapt.errors import SimadaptError


def nested(first, repeat):
    lines = [f"a{n}: &a{n} " + repeat.format(", ".join([f"*a{n - 1}"] * 9)) for n in range(1, 30)]
    return "\n".join([f"a0: &a0 {first}", *lines])


@pytest.mark.parametrize(
    "text",
    [
        nested("[x]", "[{}]"),
        nested("[]", "[{}]"),
        nested("{x: 1}", "{{<<: [{}]}}"),
        f"a: &a {'x' * 50_000}\nb: [{'*a, ' * 100}]",
        "a: &a [1, *a]",
    ],
    ids=["lists", "empty lists", "merges", "long text", "a loop"],
)
def test_aliases_that_multiply_are_refused(text):
    with pytest.raises(SimadaptError, match=r"aliases in f\.yaml"):
        load_yaml(text, "f.yaml")


def test_deep_nesting_is_refused():
    with pytest.raises(SimadaptError, match="nested past"):
        load_yaml("[" * 100 + "]" * 100, "f.yaml")


def test_ordinary_aliases_and_merges_are_read():
    text = "base: &b {speed: 2, on: true}\nj1: *b\nj2: {<<: *b, speed: 3}\n"
    assert load_yaml(text, "f.yaml") == yaml.safe_load(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_a_file_is_read_as_editors_save_it(tmp_path, name, encoding):
    (tmp_path / name).write_text('{"n\u00e4me": 1}\r\n', encoding)
    assert read_document(tmp_path / name) == {"n\u00e4me": 1}
