"""Builds the command from the clone's TypeScript, and puts it into the wheel with its libraries."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = ["package.json", "package-lock.json", "tsconfig.json", "LICENSE", "scripts", "src"]
SHIPPED = {"package.json", "LICENSE", "dist", "node_modules"}
# Source maps and type declarations are most of the libraries' size, and Node reads neither.
UNUSED = (".map", ".d.ts", ".d.mts", ".d.cts")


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
            for name in SOURCES:
                (shutil.copytree if (clone / name).is_dir() else shutil.copy)(clone / name, self.folder / name)
            flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
            for command in (
                [npm, "ci", "--include=dev", *flags],
                [node, "scripts/build.mjs"],
                [npm, "ci", "--omit=dev", "--omit=optional", "--omit=peer", "--no-bin-links", *flags],
            ):
                subprocess.run(command, cwd=self.folder, check=True)
        except BaseException:
            shutil.rmtree(self.folder)
            raise

        for file in self.folder.rglob("*"):
            path = file.relative_to(self.folder)
            if path.parts[0] in SHIPPED and not file.name.endswith(UNUSED) and file.is_file():
                build_data["force_include"][str(file)] = f"wiretrial_node/{path.as_posix()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.folder)
