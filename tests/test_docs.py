"""The manual's code blocks run, and its links lead somewhere.

A page's blocks run in order, in one namespace and one scratch folder. Python is executed, the `shaderfit`
lines of a shell block are run, and GLSL with an entry point is compiled. After the language, ``title="name"``
saves the block as that file, and ``no-run`` only checks its syntax.
"""

import inspect
import re
import shlex
import shutil
import textwrap

import pytest
from PIL import Image
from support import RAMP

import shaderfit as sf
from harness import ROOT
from shaderfit import cli

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^( *)```(\w*)([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def commands(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    return [words[1:] for words in lines if words[:1] == ["shaderfit"]]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    for folder in ("assets", "shaders", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "photos").mkdir()
    for name in ("box.png", "brick.png"):
        shutil.copy(ROOT / "assets" / name, tmp_path / "photos")
    with Image.open(ROOT / "assets/brick.png") as image:
        image.save(tmp_path / "wall.jpg", quality=95, subsampling=0)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@each_page
def test_code_blocks_run(page, scratch, request):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for match in FENCE.finditer(text):
        _, language, flags, block = match.groups()
        block, line, runs = textwrap.dedent(block), text.count("\n", 0, match.start(4)), "no-run" not in flags
        if re.search(r"render_gl|parity\(|--gl|shaderfit check", block):
            request.getfixturevalue("gl")
        if title := re.search(r'title="([^"]+)"', flags):
            (scratch / title[1]).parent.mkdir(parents=True, exist_ok=True)
            (scratch / title[1]).write_text(block, encoding="utf-8")
        if language == "python":
            code = compile("\n" * line + block, page, "exec")
            if runs:
                exec(code, namespace)
        elif language in ("sh", "bash"):
            for words in commands(block):
                if runs:
                    assert cli.main(words) == 0, f"{page.name}:{line}: shaderfit {shlex.join(words)}"
                else:
                    cli.parse(words)
        elif language == "glsl" and runs and re.search(r"void main(Image)?\(", block):
            sf.load(scratch / title[1]) if title else sf.Shader(block, name=f"{page.name}:{line}")


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\(([^)\s]+)\)|src=\"([^\"]+)\"", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = "".join(link).partition("#")
        if "://" in path:
            continue
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-") for words in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])] == []


def test_the_manual_stays_short():
    assert len(PAGES[1:]) <= 12
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) <= 22_000


def test_pages_that_are_named_outside_the_manual_exist():
    folders = ("src", "benchmarks", "harness", "scripts", "examples", "notebooks")
    files = [
        path for name in folders for path in (ROOT / name).rglob("*") if path.suffix in (".py", ".ipynb")
    ]
    named = {page for path in files for page in re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8"))}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def test_the_reference_has_every_public_name_and_flag():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    wanted = [f"sf.{name}" for name in sf.__all__] + [f"shaderfit {name}" for name in cli.COMMANDS]
    for name in cli.COMMANDS:
        wanted += re.findall(r"--[\w-]+", cli.command_parser(name).format_usage())
    assert [word for word in wanted if not re.search(rf"{word}(?![\w-])", reference)] == []


def arguments_of(function):
    """As the reference writes them: without annotations, and with double quotes."""
    signature = inspect.signature(function)
    bare = [one.replace(annotation=one.empty) for one in signature.parameters.values()]
    return str(inspect.Signature(bare))[1:-1].replace("'", '"')


def test_the_reference_has_every_public_member_with_its_true_arguments():
    reference, seen = prose(ROOT / "docs/reference.md"), []
    shader = sf.Shader(RAMP)
    fit = sf.fit(shader, shader.render(width=16), callback=seen.append)
    members = [(f"sf.{name}", getattr(sf, name)) for name in sf.__all__]
    for owner in (shader, sf.TorchShader(lambda uv: uv[..., [0, 1, 0]]), fit, seen[0]):
        members += [(name, getattr(owner, name)) for name in dir(owner) if not name.startswith("_")]
    wrong = []
    for name, member in members:
        stated = re.findall(rf"`{name}(?:\((.*?)\))?`", reference)
        if inspect.ismethod(member) or (callable(member) and any(stated)):
            true = arguments_of(member)
            # The reference may end a long list with dots.
            stated = [
                one for one in stated if one == true or (one.endswith("...") and true.startswith(one[:-3]))
            ]
            name = f"{name}({true})"
        wrong += [] if stated else [name]
    assert wrong == []
