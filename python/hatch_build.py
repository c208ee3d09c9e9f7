"""Builds the command from the clone's TypeScript, and puts it into the wheel with its libraries and its manual."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = ["package.json", "package-lock.json", "tsconfig.json", "LICENSE", "scripts", "src"]
MANUAL = ["README.md", "CHANGELOG.md", "docs", "examples"]
NPM_FLAGS = ["--ignore-scripts", "--no-bin-links", "--no-audit", "--no-fund", "--prefer-offline"]
# Node reads none of these, and they are most of the libraries' size.
UNUSED = (".map", ".d.ts", ".d.mts", ".d.cts", ".package-lock.json")


class BuildCommand(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        clone = Path(self.root).parent
        node, npm = shutil.which("node"), shutil.which("npm")
        if not (clone / "scripts/build.mjs").exists():
            self.app.abort("The wheel is built from a whole clone of wiretrial: pip install PATH/TO/CLONE/python")
        if node is None or npm is None:
            self.app.abort("Building wiretrial needs Node 20.19 or later, with npm: https://nodejs.org/en/download")
            return

        # The build runs on a copy, so it neither changes the clone nor ships an outdated dist/ from it.
        self.folder = Path(tempfile.mkdtemp(prefix="wiretrial-wheel-"))
        try:
            for name in SOURCES + MANUAL:
                if (clone / name).is_dir():
                    shutil.copytree(clone / name, self.folder / name, ignore=shutil.ignore_patterns("node_modules"))
                else:
                    shutil.copy(clone / name, self.folder / name)
            self._run(npm, "ci", "--include=dev", "--include=optional", *NPM_FLAGS)
            self._run(node, "scripts/build.mjs")
            self._keep_runtime_dependencies()
            # One wheel serves every system, and only --force installs the packages for another.
            self._run(npm, "install", "--force", *NPM_FLAGS)
            [tarball] = json.loads(subprocess.check_output([npm, "pack", "--dry-run", "--json"], cwd=self.folder))
        except BaseException:
            shutil.rmtree(self.folder)
            raise

        packed = [self.folder / file["path"] for file in tarball["files"]]
        for file in [*packed, *(self.folder / "node_modules").rglob("*")]:
            path = file.relative_to(self.folder)
            if not file.name.endswith(UNUSED) and file.is_file():
                build_data["force_include"][str(file)] = f"wiretrial_node/{path.as_posix()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.folder)

    def _run(self, *command: str) -> None:
        subprocess.run(command, cwd=self.folder, check=True)

    def _keep_runtime_dependencies(self) -> None:
        file = self.folder / "package.json"
        manifest = json.loads(file.read_text(encoding="utf-8"))
        manifest["dependencies"].update(manifest.pop("optionalDependencies", {}))
        for key in ("scripts", "devDependencies", "peerDependencies", "peerDependenciesMeta"):
            del manifest[key]
        file.write_text(json.dumps(manifest, indent=2), encoding="utf-8")
