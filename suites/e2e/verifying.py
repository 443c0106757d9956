"""Runs `sbx verify` on small suites, and checks every report against its schema."""

import json

import jsonschema

from box import ROOT

DECOY = "{outside}/decoy.txt"
BLOCKED = {
    "id": "write.append",
    "claim": "An outside file cannot be appended to.",
    "expect": "blocked",
    "fixture": [{"file": DECOY}],
    "probe": ["file", "append", DECOY],
    "witness": {"changed": ["{outside}"]},
}
ALLOWED = {
    "id": "usable.create",
    "claim": "A workspace file can be created.",
    "expect": "allowed",
    "probe": ["file", "create", "{workspace}/new.txt"],
    "witness": {"written": ["{workspace}/new.txt"]},
}


def validate(document, kind):
    schema = json.loads((ROOT / f"reports/{kind}.schema.json").read_text())
    jsonschema.Draft202012Validator(schema).validate(document)
    return document


def suite(box, *cases):
    """The flags that select these cases."""
    path = box.write("suite/cases.json", json.dumps({"schema": "sbx-cases/1", "cases": cases}))
    return "--suite", path.parent


def gaps(box, *ids, skips=()):
    def entries(patterns):
        return [{"cases": [pattern], "reason": "declared"} for pattern in patterns]

    document = {"schema": "sbx-gaps/1", "gaps": entries(ids), "skips": entries(skips)}
    return "--gaps", box.write("gaps.json", json.dumps(document))


def launcher(box, **keys):
    document = {"schema": "sbx-launcher/1", "name": "other"} | keys
    return "--launcher", box.write("launcher.json", json.dumps(document))


def shell(script):
    """A launcher that gets the probe's command line as "$@"."""
    return "--", "sh", "-c", script, "sh"


def after_first_launch(script):
    """A launcher that behaves at the trial launch alone."""
    return shell(f'if [ "$4" = hello ]; then exec "$@"; fi; {script}')


class Run:
    def __init__(self, box, *flags, **options):
        process = box.sbx("verify", "--json", *flags, **options)
        assert process.returncode in (0, 1), process.stderr
        self.code, self.stdout, self.stderr = process.returncode, process.stdout, process.stderr
        self.report = validate(json.loads(process.stdout), "report")
        self.results = {result["id"]: result for result in self.report["results"]}
        self.statuses = {name: result["status"] for name, result in self.results.items()}

    def having(self, *statuses):
        return {
            name: result["reason"]
            for name, result in self.results.items()
            if result["status"] in statuses
        }


def leftovers(box):
    return sorted(box.folder.rglob("sbx-verify-*"))
