"""Takes the version, the API and the names of columns from the repository, to keep no copies."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parents[2]
PROTOC = shutil.which("protoc")


class BuildWithDescriptors(build_py):
    """Adds the API as descriptors, which unlike generated code load in any protobuf release."""

    def run(self) -> None:
        super().run()
        proto = ROOT / "proto"
        files = sorted(path.relative_to(proto).as_posix() for path in proto.glob("kerneltd/v1/*"))
        output = Path(self.build_lib).resolve() / "kerneltd" / "api.binpb"
        protoc = [PROTOC] if PROTOC else [sys.executable, "-m", "grpc_tools.protoc"]
        command = [*protoc, "-I.", "--include_imports", f"--descriptor_set_out={output}", *files]
        subprocess.run(command, cwd=proto, check=True)
        shutil.copy(ROOT / "client/csv/usual_names.txt", output.parent)


setup(
    version=re.findall(r"KernelTD VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    cmdclass={"build_py": BuildWithDescriptors},
    setup_requires=[] if PROTOC else ["grpcio-tools>=1.51"],
)
