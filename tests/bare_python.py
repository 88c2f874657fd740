"""A Python that has only some packages, and not `hf_icd`."""

import json
import os
import subprocess
import sys
from importlib.metadata import distribution

from packaging.requirements import Requirement


def link_packages(requirements, site):
    """Fill a folder with links to these distributions and to what they depend on, as pip would install them."""
    site.mkdir(parents=True)
    waiting, seen = [Requirement(name) for name in requirements], set()
    while waiting:
        requirement = waiting.pop()
        package = distribution(requirement.name)
        for extra in {"", *requirement.extras} - {extra for name, extra in seen if name == package.name}:
            seen.add((package.name, extra))
            needed = map(Requirement, package.requires or ())
            waiting += [each for each in needed if not each.marker or each.marker.evaluate({"extra": extra})]
    for package in map(distribution, {name for name, _ in seen}):
        for top in {line.partition(",")[0].partition("/")[0] for line in package.read_text("RECORD").splitlines()}:
            if top not in ("..", "__pycache__") and not (site / top).is_symlink():
                (site / top).symlink_to(package.locate_file(top))


def run_without_package(script, argument, requirements, work, hub):
    """Run a script on a JSON argument, and give the `results.json` that it writes."""
    link_packages(requirements, work / "site")
    environment = os.environ | {"PYTHONPATH": str(work / "site"), "HF_HOME": str(work / "home")}
    environment |= {"HF_ENDPOINT": hub.url, "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
    command = [sys.executable, "-S", "-P", script, json.dumps(argument)]
    done = subprocess.run(command, cwd=work, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads((work / "results.json").read_text())
