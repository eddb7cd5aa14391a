"""Pack all that check.py needs on a GPU host with no network into one archive.

    python3 bench/offline/pack.py [--out target/gpu-check.tar.xz]

Run it in the checkout, on a Linux machine with a network and the host's kind of processor. The archive holds a
stripped build of relscope-probe, MiniLM as the playground downloads it, FewRel, a Vulkan loader and the scripts.
"""

import argparse
import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=BENCH.parent).stdout


def build_probe() -> Path:
    build = ["cargo", "build", "--locked", "--release", "--workspace", "--bin", "relscope-probe"]
    messages = [json.loads(line) for line in output_of(*build, "--message-format=json").splitlines()]
    return Path(next(message["executable"] for message in messages if message.get("executable")))


def copy_fewrel(probe: Path, folder: Path) -> None:
    source = Path(json.loads(output_of(probe, "--encoder", MINILM, "data"))) / "fewrel"
    train = "train_wiki.json" if (source / "train_wiki.json").exists() else "train_wiki_uncased.json"
    folder.mkdir(parents=True)
    for name in (train, "val_wiki.json"):
        shutil.copy(source / name, folder)


def copy_vulkan_loader(folder: Path) -> None:
    """Compute nodes often have the card's Vulkan driver and lack the loader that finds it."""
    libraries = output_of("/sbin/ldconfig", "-p").splitlines()
    paths = [line.split(" => ")[1] for line in libraries if "libvulkan.so.1 " in line]
    if not paths:
        raise SystemExit("This machine has no Vulkan loader to pack. Install one (Debian: libvulkan1).")
    folder.mkdir()
    shutil.copy(paths[0], folder / "libvulkan.so.1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("target/gpu-check.tar.xz"))
    parser.add_argument("--probe", type=Path, help="a relscope-probe to pack in place of a new release build")
    arguments = parser.parse_args()
    probe = arguments.probe.resolve() if arguments.probe else build_probe()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        output_of("strip", "-o", folder / "relscope-probe", probe)
        output_of(probe, "--encoder", MINILM, "pack", folder / "minilm")
        copy_fewrel(probe, folder / "data" / "fewrel")
        copy_vulkan_loader(folder / "vulkan")
        shutil.copytree(BENCH / "pytorch", folder / "pytorch", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(BENCH / "offline" / "check.py", folder)
        arguments.out.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(arguments.out, "w:xz") as archive:
            archive.add(folder, arcname="gpu-check")
    print(f"{arguments.out} has {arguments.out.stat().st_size / 2**20:.1f} MiB.")


if __name__ == "__main__":
    main()
