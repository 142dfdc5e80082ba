"""An installed pirate, away from any checkout. Run by tests/dist.sh."""
import os
import subprocess
import unittest
from pathlib import Path

import harness

PREFIX = Path(os.environ["PIRATE_PREFIX"])
harness.PIRATE = str(PREFIX / "bin/pirate")


class Installed(harness.Live):
    def test_everything_is_there(self):
        for name in ("include/pirate.h", "share/pirate/pirate.proto", "share/man/man1/pirate.1",
                     "share/bash-completion/completions/pirate",
                     "share/zsh/site-functions/_pirate"):
            self.assertTrue((PREFIX / name).is_file(), name)
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs",
                                         PREFIX / "share/pkgconfig/pirate.pc"], text=True)
        self.assertEqual(flags.split(), [f"-I{PREFIX}/include"])

    def test_the_main_job(self):
        sites = ["--allocations"] * (PREFIX.name != "bare")
        self.record("--coz", *sites, "--runs=1", PREFIX / "bin/pirate-bench", "random", "-t1")
        self.assertGreater(self.total("progress_progress"), 0)
        self.pirate("plot", "pirate.pb", "-o", "a.html")
        if PREFIX.name == "bare":
            self.refused("no cairo", "plot", "pirate.pb", "-o", "a.png")
            self.refused("cannot read symbols", *harness.QUICK, "--functions", "true", status=125)


unittest.main()
