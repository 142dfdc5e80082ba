"""Includes run one way, between folders and between files."""
import graphlib
import re
import unittest
from pathlib import Path

from harness import ROOT

USES = {"base": set(), "proto": {"base"}, "target": {"base"}, "analysis": {"base", "proto"},
        "pirate": {"base", "proto", "target", "analysis"}}
INCLUDES = {path.relative_to(ROOT): [Path(name) for name in
                                     re.findall(r'#include "(.*?)"', path.read_text())]
            for top in USES for path in (ROOT / top).rglob("*.[ch]")}


def graph(node_of):
    edges = {}
    for path, included in INCLUDES.items():
        edges.setdefault(node_of(path), set()).update(set(map(node_of, included)) - {node_of(path)})
    return edges


class Layers(unittest.TestCase):
    def test_top_folders_use_only_what_they_may(self):
        self.assertEqual(graph(lambda path: path.parts[0]), USES)

    def test_no_circle_between_files(self):
        order = list(graphlib.TopologicalSorter(graph(lambda path: path.with_suffix("")))
                     .static_order())
        self.assertGreater(len(order), len(INCLUDES) / 3)

    def test_a_folder_uses_only_those_above_it_in_the_map(self):
        listed = re.findall(r"^\| `([\w/]+)/`", (ROOT / "docs/architecture.md").read_text(), re.M)
        edges = graph(lambda path: str(path.parent))
        self.assertEqual(set(edges), set(listed))
        for folder, used in edges.items():
            self.assertLessEqual(used, set(listed[:listed.index(folder)]), folder)

    def test_no_folder_outgrows_a_glance(self):
        for folder in {path.parent for path in INCLUDES}:
            self.assertLessEqual(len(list((ROOT / folder).glob("*.c"))), 14, folder)


unittest.main()
