import itertools
import os
import re
import unittest
import xml.etree.ElementTree as tree
from html.parser import HTMLParser
from pathlib import Path

from harness import HOSTILE, MIB, Case

SVG = "{http://www.w3.org/2000/svg}"


def text_boxes(root):
    """Level texts, as wide as digits are in DejaVu Sans at the most."""
    size = float(root.get("font-size"))
    for text in root.iter(SVG + "text"):
        if text.text and "transform" not in text.attrib:
            width = 0.5 * size * len(text.text)
            shift = {"start": 0, "middle": 0.5, "end": 1}[text.get("text-anchor")]
            left, bottom = float(text.get("x")) - shift * width, float(text.get("y"))
            yield text.text, left, left + width, bottom - size, bottom


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.attributes = set(), set()
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names.add(tag)
        self.attributes.update(name for name, _ in attrs)


class Plot(Case):
    def texts(self, *words):
        self.pirate("plot", *words, "-o", "out.svg")
        root = tree.parse("out.svg").getroot()
        boxes = list(text_boxes(root))
        for text, left, right, top, bottom in boxes:
            self.assertTrue(0 <= left and right <= float(root.get("width")), text)
            self.assertTrue(0 <= top and bottom <= float(root.get("height")), text)
        for a, b in itertools.combinations(boxes, 2):
            self.assertFalse(a[1] < b[2] and b[1] < a[2] and a[3] < b[4] and b[3] < a[4], (a, b))
        return [text.text for text in root.iter(SVG + "text")]

    def test_the_knee_and_untrusted_points_are_marked(self):
        texts = self.texts(self.simulate("a.pb", slowdown=1.16, most_held_bytes=6 * MIB))
        self.assertLessEqual({"knee at 2.5 MiB", "not trusted", "ways taken", "slowdown"},
                             set(texts))
        self.assertIn("shared cache nominally left (MiB)", self.texts("a.pb", "--axis=left"))

    def test_eight_long_commands_fit_the_legend(self):
        files = [self.simulate(f"{i}.pb", slowdown=1 + i, command=f"c{i} " + "long word " * 40)
                 for i in range(8)]
        self.assertEqual(sum("…" in text for text in self.texts(*files)), 8)

    def test_each_metric_has_its_axis(self):
        self.simulate("a.pb", slowdown=2, hardware=1)
        for metric, title in (("cpi", "cycles per"), ("Miss_Ratio", "misses per access"),
                              ("mpki", "1000"), ("traffic", "GB/s"), ("held", "cache held"),
                              ("throughput", "per CPU second"), ("LLC_MISSES", "per instruction")):
            self.assertIn(title, " ".join(self.texts("a.pb", f"--metric={metric}")))
        self.refused("can be plotted: slowdown, cpi", "plot", "a.pb", "--metric=fetch-ratio")
        self.refused(".svg, .png", "plot", "a.pb", "-o", "a.jpg")

    def test_little_data_still_draws(self):
        for members in ({"sweeps": 1}, {"apart": 1}, {"most_held_bytes": 1}):
            self.assertIn("./simulated", self.texts(self.simulate("a.pb", **members)))

    def test_the_terminal_gets_no_colour_in_a_pipe(self):
        lines = self.pirate("plot", self.simulate("a.pb", slowdown=2)).stdout.splitlines()
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertEqual("".join(lines).count("●"), 5)

    @unittest.skipIf(os.environ.get("PIRATE_CAIRO") == "false", "built without cairo")
    def test_png_and_pdf(self):
        self.simulate("a.pb", slowdown=2, command=HOSTILE)
        for name, magic in (("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")):
            self.pirate("plot", "a.pb", "-o", name)
            self.assertTrue(Path(name).read_bytes().startswith(magic))

    def test_the_page_is_whole_and_fetches_nothing(self):
        self.simulate("a.pb", slowdown=2, apart=0.3, functions=1, command=HOSTILE, label=HOSTILE,
                      mark="<b>phase")
        self.pirate("plot", "-", "-o", "a.html", input=Path("a.pb").read_bytes())
        page = Path("a.html").read_text()
        tags = Tags(page)
        self.assertFalse({"script", "link", "img", "b"} & tags.names)
        self.assertFalse({"src", "href"} & tags.attributes or re.search(r"https?:|url\(", page))
        for part in ("Sensitive:", "Evidence", "Timeline", "rejected", "&lt;b&gt;phase", "hungry",
                     'class="tip"', "Machine", "<pre>pirate -o"):
            self.assertIn(part, page)
        self.assertIn("<script>", " ".join(self.texts("a.pb")))

    def test_the_page_and_the_markdown_stand_alone(self):
        self.simulate("a.pb", slowdown=2, working_set=4 << 20, bandit=1.2, neighbour=1.5)
        self.pirate("plot", "a.pb", "-o", "a.html")
        page = Path("a.html").read_text()
        self.assertEqual(page.count("<figure>"), page.count("<figcaption>"))
        for shown in (page, self.pirate("report", "a.pb", "--markdown").stdout):
            for part in ("Measured on 2023-11-14", "threads called pirates", "A way is",
                         "Bandits are"):
                self.assertIn(part, shown)


unittest.main()
