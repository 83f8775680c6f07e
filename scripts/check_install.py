"""Install shaderfit from a wheel and from a git URL into a fresh environment elsewhere, and use it.

The commands run with no compiler on the PATH, no display and no OpenGL. It needs Linux.
The git URL gives the last commit.
"""

import json
import math
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DOWNLOADING = re.compile(r"HF_\w+|SHADERFIT_WEIGHTS|\w+_PROXY|SSL_CERT_\w+|\w+_CA_BUNDLE", re.IGNORECASE)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise SystemExit(f"check_install: {complaint}")


def pip(home: Path, *arguments: str | Path) -> None:
    command = [home / "env/bin/python", "-m", "pip", "--disable-pip-version-check", "--quiet", *arguments]
    subprocess.run(command, check=True, cwd=home)


def shaderfit(home: Path, *arguments: str, status: int = 0) -> str:
    bare = {"PATH": str(home / "env/bin"), "HOME": str(home), "LD_LIBRARY_PATH": str(home / "no-gl")}
    bare["OMP_NUM_THREADS"] = "1"  # Other checks run beside this one.
    # The network's weights come from the user's cache, or are downloaded as the user's settings say.
    bare["HF_HOME"] = str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface"))
    bare |= {name: value for name, value in os.environ.items() if DOWNLOADING.fullmatch(name)}
    done = subprocess.run(
        ["shaderfit", *arguments], cwd=home, env=bare, capture_output=True, encoding="utf-8"
    )
    output = done.stdout + done.stderr
    expected = done.returncode == status and "Traceback" not in output
    require(expected, f"shaderfit {' '.join(arguments)} exited with {done.returncode}:\n{output}")
    return output if status else done.stdout


def share_torch(home: Path) -> None:
    """Links the torch that is here, whose CUDA libraries take minutes and gigabytes to install again."""
    (site,) = (home / "env/lib").glob("*/site-packages")
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if path.name.startswith(("torch", "functorch", "triton", "nvidia", "cuda")):
            (site / path.name).symlink_to(path)


def hide_opengl(home: Path) -> None:
    """Linux's loader finds these empty files first, and gives up."""
    (home / "no-gl").mkdir()
    for library in ("libGL.so", "libGL.so.1", "libEGL.so", "libEGL.so.1", "libX11.so", "libX11.so.6"):
        (home / "no-gl" / library).touch()


def check_contents(wheel: Path) -> None:
    sources = [path.relative_to(ROOT / "src") for path in (ROOT / "src").rglob("*")]
    shaders = ["shaderfit" / path.relative_to(ROOT) for path in (ROOT / "shaders").rglob("*")]
    wanted = {path.as_posix() for path in sources + shaders if path.suffix not in ("", ".pyc")}
    names = set(zipfile.ZipFile(wheel).namelist())
    require(wanted <= names, f"the wheel lacks {sorted(wanted - names)}")
    require(any(name.endswith("/LICENSE") for name in names), "the wheel lacks the licence")


def installed(home: Path) -> dict[Path, bytes]:
    """The package's files, its requirements and its command."""
    (site,) = (home / "env/lib").glob("*/site-packages")
    files = [*site.glob("shaderfit/**/*"), *site.glob("shaderfit-*/METADATA"), home / "env/bin/shaderfit"]
    return {path: path.read_bytes() for path in files if path.is_file() and path.suffix != ".pyc"}


def check_use(home: Path, out: str) -> None:
    machine = json.loads(shaderfit(home, "doctor", "--json"))
    require(not machine["opengl"]["ok"], "OpenGL was meant to be out of reach")
    require(machine["native"]["ok"], f"the native kernels do not work: {machine['native']}")
    require(
        str(ROOT) not in machine["shaderfit"]["detail"], "the checkout was imported, not the installation"
    )
    listed = {shader["name"] for shader in json.loads(shaderfit(home, "list", "--json"))}
    require(listed == {path.stem for path in ROOT.glob("shaders/*.frag")}, f"the shaders found are {listed}")

    fit = json.loads(shaderfit(home, "fit", "brick.png", "--shader", "brick", "--out", out, "--json"))
    truth = json.loads((ROOT / "assets/brick.json").read_text())
    for name in ("brick_scale", "brick_elongate", "mortar_scale"):
        require(math.isclose(fit["params"][name], truth[name], rel_tol=0.02), f"{name} is wrong in {fit}")
    shaderfit(home, "render", f"{out}/fitted.frag", "--out", f"{out}/again.png")
    require((home / out / "again.png").read_bytes().startswith(b"\x89PNG"), "render wrote no PNG")

    require(
        "OpenGL" in shaderfit(home, "render", "box", "--gl", "--out", "gl.png", status=1), "--gl is unclear"
    )
    require("extra" in shaderfit(home, "render", "box", "--out", "box.exr", status=1), "EXR names no extra")


def check_material(home: Path, out: str) -> None:
    """A photograph becomes a material, and that goes to every format that the installation lists."""
    small = "--crop", "200,200,112,112"
    fit = json.loads(shaderfit(home, "material", "real_wall.png", *small, "--out", out, "--json"))
    require(fit["status"] == "likeness", f"the material's status is {fit['status']}")
    if fit["loss"]["name"] != "perceptual":
        print("The network's weights are out of reach, so the material was composed by the texture loss.")
    listed = shaderfit(home, "export", out, "--to", "?", "--out", "none", status=1)
    for name in listed.partition("the formats are ")[2].strip().split(", "):
        size = ["--width", "128"] * (name == "maps")
        done = shaderfit(home, "export", out, "--to", name, *size, "--out", f"{out}-{name}", "--json")
        files = json.loads(done)["files"]
        require(files and all((home / file).stat().st_size for file in files), f"{name} wrote nothing")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="shaderfit café ") as name:
        home = Path(name)
        venv.create(home / "env", with_pip=True, symlinks=True)
        share_torch(home)
        hide_opengl(home)
        for sample in ("brick.png", "real_wall.png"):
            shutil.copy(ROOT / "assets" / sample, home)

        pip(home, "wheel", "--no-deps", "--wheel-dir", home, ROOT)
        (wheel,) = home.glob("*.whl")
        check_contents(wheel)
        pip(home, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", wheel)
        check_use(home, "from-wheel")
        check_material(home, "wheel-material")
        print("The wheel installs, fits, renders, composes and exports.")

        if not (ROOT / ".git").exists():
            print("This is not a git checkout, so the git URL was not tried.")
            return
        checked = installed(home)
        pip(home, "uninstall", "--yes", "shaderfit")
        pip(home, "install", "--no-compile", f"git+{ROOT.as_uri()}")
        if installed(home) == checked:
            print("The git URL installs the same files, byte for byte.")
            return
        check_use(home, "from-git")
        check_material(home, "git-material")
        print("The git URL installs, fits, renders, composes and exports.")


if __name__ == "__main__":
    main()
