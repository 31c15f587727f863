from pathlib import Path

import pytest

from tickwright_profiler.analyzer.tabs_file import Tab, TabsFileError, read_tabs, tabs_of_mods
from tickwright_profiler.analyzer.targets import Target
from tickwright_simulation.mods import Mod

PLAIN = """<?xml version="1.0" encoding="utf-8"?>
<Analyzer>
  <Mühle>
    <Types>
      <li>a.b.Tool</li>
      <li>a.b.Axe</li>
    </Types>
    <Methods><li>a.b.Tool:use</li></Methods>
    <NestedTypes><li>a.b.Tool</li></NestedTypes>
  </Mühle>
</Analyzer>
"""
TABS = [Tab("Mühle", [Target("a.b.Tool"), Target("a.b.Axe"), Target("a.b.Tool:use"), Target("a.b.Tool", "nested")])]
TWO_ITEMS = "</li>\n      <li>"
AS_WRITTEN = {
    "plain": PLAIN.encode(),
    "byte-order mark and Windows line ends": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 that declares UTF-8": PLAIN.encode("utf-16"),
    "UTF-16 without a mark": PLAIN.encode("utf-16-le"),
    "ANSI that declares UTF-8": PLAIN.encode("cp1252"),
    "another encoding, declared": PLAIN.replace("utf-8", "cp850").encode("cp850"),
    "UTF-8 that declares UTF-16": PLAIN.replace("utf-8", "utf-16").encode(),
    "lines before the declaration": f"\n<!-- mine -->\n{PLAIN}".encode(),
    "other letter case": PLAIN.replace("Analyzer", "analyzer").replace("Types", "types").replace("li>", "LI>").encode(),
    "singular lists": PLAIN.replace("Types", "Type").replace("Methods", "Method").encode(),
    "a namespace": PLAIN.replace("<Analyzer>", '<Analyzer xmlns="urn:mods">').encode(),
    "a name attribute": PLAIN.replace("<Mühle>", '<Tab Name="Mühle">').replace("</Mühle>", "</Tab>").encode(),
    "padding, comments and empty items": PLAIN.replace("<li>", "<li/><!-- <li>x</li> --><li>\n\xa0 ").encode(),
    "names that share an item": PLAIN.replace(TWO_ITEMS, "; ").encode(),
    "a name twice": PLAIN.replace(TWO_ITEMS, "</li><li>a.b.Tool</li><li>").encode(),
    "parameters and spaces": PLAIN.replace("Tool:use", "Tool : use(self, force)").encode(),
    "dashes in a comment": PLAIN.replace("<Types>", "<!-- ---- tools\n---- --><Types>").encode(),
    "CDATA": PLAIN.replace("a.b.Axe", "<![CDATA[a.b.Axe]]>").encode(),
}


def read(folder, data):
    (folder / "Analyzer.xml").write_bytes(data)
    return read_tabs(folder / "Analyzer.xml")


@pytest.mark.parametrize("form", AS_WRITTEN)
def test_a_file_is_read_as_people_write_it(tmp_path, form):
    assert read(tmp_path, AS_WRITTEN[form]) == TABS


def test_lists_outside_any_tab_make_one_named_after_the_folder(tmp_path):
    data = b"<Analyzer><Types><li>a.B</li></Types><Methods><Methods><li>a:b</li></Methods></Methods></Analyzer>"
    assert read(tmp_path, data) == [Tab("Methods", [Target("a:b")]), Tab(tmp_path.name, [Target("a.B")])]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "is empty"),
        ("<Analyzer/>", "has no tabs"),
        ("<Defs><Tab/></Defs>", "must start with <Analyzer>, not <Defs>"),
        (PLAIN.replace("</Types>", "</Type>"), r"line 7 \('</Type>'\): mismatched tag"),
        (PLAIN.replace("Mühle", "My tab"), "line 3.*no spaces"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><Analyzer>&b;</Analyzer>', "declares entities"),
        (f"<Analyzer>{'<Tab/>' * 65}</Analyzer>", "more than 64 tabs"),
        (PLAIN + " " * 200_000, "larger than"),
        (PLAIN.replace("a.b.Axe", " ".join(f"a:b{number}" for number in range(600))), "more than 500 names"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path, text, reason):
    with pytest.raises(TabsFileError, match=reason):
        read(tmp_path, text.encode())


def open_mod_with(rig, folder: Path, text):
    (folder / "analyzer.XML").write_text(text)
    rig.simulation.install(Mod("mine", "1", lambda game: None, folder))
    for tab in tabs_of_mods(rig.simulation.mods):
        rig.viewer.open(tab)
    return rig.capture()


def test_a_mods_tabs_load_despite_a_wrong_name_and_an_unknown_list(rig, tmp_path):
    methods = "<Methods><li>workshop:laef</li><li>workshop:branch</li></Methods>"
    capture = open_mod_with(rig, tmp_path, f"<Analyzer><Hot>{methods}<Fields/></Hot></Analyzer>")
    assert set(rig.rows("mine: Hot")) == {"branch"}
    assert capture.unresolved == ["<Fields>", "workshop:laef"]
    assert capture.problems[1].endswith("workshop:leaf.")


def test_a_mods_broken_file_is_reported_and_the_analyzer_works_without_it(rig, tmp_path):
    capture = open_mod_with(rig, tmp_path, "<Analyzer>")
    assert "isn't valid XML" in capture.problems[0]
    assert "work" in rig.rows("Tick")
