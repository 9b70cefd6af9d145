"""What can be checked of the code that needs the Android SDK or Xcode to compile."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import tree_sitter_kotlin
import tree_sitter_swift
from tree_sitter import Language, Parser

RUNTIMES = Path(__file__).parents[2] / "runtimes"
GRAMMARS = {".kt": tree_sitter_kotlin, ".kts": tree_sitter_kotlin, ".swift": tree_sitter_swift}
GENERATED = {"build", ".build", ".gradle"}


def sources(folder, *suffixes):
    files = [
        file
        for file in sorted((RUNTIMES / folder).rglob("*"))
        if file.suffix in suffixes and not GENERATED & set(file.relative_to(RUNTIMES).parts)
    ]
    assert files
    return files


def errors(node):
    if node.is_error or node.is_missing:
        yield node.start_point.row + 1
    elif node.has_error:
        for child in node.children:
            yield from errors(child)


def parse(suffix, code):
    return Parser(Language(GRAMMARS[suffix].language())).parse(code).root_node


@pytest.mark.parametrize("suffix", GRAMMARS)
def test_every_source_parses(suffix):
    trees = {str(file): parse(suffix, file.read_bytes()) for file in sources(".", suffix)}
    assert {name: list(errors(tree)) for name, tree in trees.items() if tree.has_error} == {}
    assert parse(suffix, b"class Broken { (").has_error


def test_android_xml_parses():
    roots = {ElementTree.parse(file).getroot().tag for file in sources("android", ".xml")}
    assert "manifest" in roots


@pytest.mark.parametrize(
    ("folder", "suffix", "allowed"),
    [
        ("android/core/src/main", ".kt", {"java", "kotlin", "org.json"}),
        ("ios/Sources/RelightCore", ".swift", {"Foundation"}),
    ],
)
def test_a_core_has_no_platform_imports(folder, suffix, allowed):
    text = "".join(file.read_text() for file in sources(folder, suffix))
    assert set(re.findall(r"^import (org\.\w+|\w+)", text, re.MULTILINE)) == allowed
