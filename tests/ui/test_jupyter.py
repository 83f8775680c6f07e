"""The notebooks in a real kernel, and the widget in real JupyterLab."""

import base64
import os
import re
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import numpy as np
import pytest
import street

import shaderfit as sf
from harness import ROOT
from harness.browser import chromium
from harness.desktop import PATIENCE, end, until
from harness.programs import module


@pytest.fixture(autouse=True)
def private_jupyter(tmp_path, monkeypatch):
    make_private(tmp_path, monkeypatch)


def make_private(tmp_path, monkeypatch):
    """No display, and none of the user's own settings."""
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def execute(name, folder):
    """Run a notebook beside a copy of assets/, and return all that it shows as text."""
    notebook = module("nbformat").read(ROOT / "notebooks" / f"{name}.ipynb", 4)
    (folder / "assets").symlink_to(ROOT / "assets")
    (folder / "notebooks").mkdir()
    # Sockets that are files, so that no other test's kernel can take the same port.
    with tempfile.TemporaryDirectory() as sockets:
        kernels = module("jupyter_client").AsyncKernelManager(transport="ipc", ip=os.path.join(sockets, "k"))
        limits = {"timeout": 3 * PATIENCE, "startup_timeout": PATIENCE, "iopub_timeout": PATIENCE}
        client = module("nbclient").NotebookClient(notebook, kernels, **limits)
        client.execute(cwd=str(folder / "notebooks"), cleanup_kc=True)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if "Traceback" in output.get("text", "")]
    return "\n".join(output.get("text") or output["data"]["text/plain"] for output in outputs)


def number(label, shown):
    return float(re.search(rf"{label} +([\d.]+)", shown)[1])


def test_the_first_fit_finds_the_true_values(tmp_path):
    shown = execute("1-first-fit", tmp_path)
    assert number("true  11.300   fitted", shown) == pytest.approx(11.3, abs=0.05)
    assert shown.count("<Figure") == 4 and "progress.gif" in shown


def test_edge_gradients_agree_with_calculus_where_autograd_gives_nothing(tmp_path):
    shown = execute("2-edges", tmp_path)
    assert number("plain autograd", shown) == 0
    for label in ("edge gradients", "soft step"):
        assert number(label, shown) == pytest.approx(2 * np.pi * 0.3, rel=0.02)


def test_a_shader_of_ones_own_is_fitted_to_the_photograph(tmp_path):
    assert "<Fit my_wall: likeness" in execute("3-your-own-shader", tmp_path)


def test_the_network_learns(tmp_path):
    # Answering every picture with grey gives about 0.08.
    assert number("MSE on unseen pictures:", execute("4-in-a-network", tmp_path)) < 0.02


@contextmanager
def jupyterlab(folder):
    """Serve a folder on a free port of loopback, and yield a function from a notebook's name to its URL."""
    module("jupyterlab")
    token = secrets.token_hex(16)
    settings = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": 0,
        "ServerApp.allow_root": True,
        "ServerApp.websocket_ping_interval": 0,
        "IdentityProvider.token": token,
        "MappingKernelManager.kernel_info_timeout": PATIENCE,
        "LabApp.expose_app_in_browser": True,
        # It is to ask nothing of the internet.
        "LabApp.news_url": "None",
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
    }
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        *(f"--{k}={v}" for k, v in settings.items()),
    ]
    log = folder / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output)

    def address():
        assert server.poll() is None, log.read_text()
        return re.search(r"is running at:\s+(?:\[.*\] )?(http://127\.0\.0\.1:\d+)", log.read_text())

    try:
        url = until(address, "JupyterLab to start")[1]
        yield lambda name: f"{url}/lab/tree/{name}?token={token}"
    finally:
        end(server)


KERNEL_IS_READY = """
const context = window.jupyterapp?.shell.currentWidget?.sessionContext;
const kernel = context?.session?.kernel;
return Boolean(context?.isReady && kernel?.status === "idle" && kernel.connectionStatus === "connected");
"""
# The colour at the middle of the widget's picture.
MIDDLE = """
const image = document.querySelector(".shaderfit-render");
if (!image?.complete || !image.naturalWidth) return null;
const context = new OffscreenCanvas(1, 1).getContext("2d");
context.drawImage(image, -image.naturalWidth / 2, -image.naturalHeight / 2);
return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
"""
CELL = """import shaderfit as sf
shader = sf.Shader('''
uniform float red = 0.2;   // range(0, 1)
uniform float blue = 0.4;  // range(0.1, 1) log
void main() { gl_FragColor = vec4(red, gl_FragCoord.x > 7.0, blue, 1); }
''')
explorer = sf.explore(shader, shader.render({"red": 0.6123, "blue": 0.8377}, width=8), size=64)
explorer"""
ASK = """
const future = window.jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute(
    { code: "", silent: true, user_expressions: { answer: arguments[0] } });
future.done.then((reply) => arguments[1](reply.content.user_expressions.answer.data["text/plain"]));
"""


DROP = """
const bytes = Uint8Array.from(atob(arguments[1]), (letter) => letter.charCodeAt(0));
const dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([bytes], "street.png"));
arguments[0].dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
"""
SAYS = "return document.querySelector('.jp-OutputArea').innerText.includes('{}')"


class Notebook:
    """One cell in JupyterLab."""

    def __init__(self, page):
        self.page = page

    def wait(self, script, expected=True):
        def check():
            text = self.page.execute_script("return document.querySelector('.jp-OutputArea')?.innerText")
            assert "Traceback" not in (text or ""), text

        until(lambda: self.page.execute_script(script) == expected, f"{expected} from {script}", check)

    def run(self, code):
        self.wait(KERNEL_IS_READY)
        cell = "window.jupyterapp.shell.currentWidget.content.model.cells.get(0)"
        self.page.execute_script(f"{cell}.sharedModel.setSource(arguments[0])", code)
        self.page.execute_script("window.jupyterapp.commands.execute('notebook:run-all-cells')")

    def holds(self, expression):
        until(lambda: self.page.execute_async_script(ASK, f"bool({expression})") == "True", expression)

    def find(self, xpath):
        path = f"//*[contains(@class, 'jp-OutputArea')]//{xpath}"
        return until(lambda: self.page.find_elements("xpath", path), xpath)[0]

    def press(self, label):
        self.find(f"button[normalize-space()='{label}' and not(@disabled)]").click()

    def choose(self, label):
        self.find(f"option[@value='{label}']").click()

    def type(self, path):
        (field := self.find("input[@type='text' and starts-with(@placeholder, 'A path')]")).clear()
        field.send_keys(path)
        self.holds(f"explorer._files.path.value == {path!r}")

    def drag(self, element, *points):
        """Points run from 0 to 1 over the element."""
        chain, size = module("selenium.webdriver").ActionChains(self.page, duration=0), element.size
        for index, (u, v) in enumerate(points):
            chain.move_to_element_with_offset(element, (u - 0.5) * size["width"], (v - 0.5) * size["height"])
            if not index:
                chain.click_and_hold()
        chain.release().perform()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A notebook, and the folder that it runs in."""
    formats, folder = module("nbformat"), tmp_path_factory.mktemp("lab")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    formats.write(
        formats.v4.new_notebook(cells=[formats.v4.new_code_cell()], metadata=kernel), folder / "w.ipynb"
    )
    with pytest.MonkeyPatch.context() as patch:
        make_private(folder, patch)
        with jupyterlab(folder) as url, chromium(1600, 1000) as page:
            page.get(url("w.ipynb"))
            yield Notebook(page), folder


def test_in_jupyterlab_a_slider_and_the_fit_button_change_the_picture(lab):
    notebook, page = lab[0], lab[0].page

    def run_the_cell():
        notebook.run(CELL)
        notebook.wait(MIDDLE, [51, 0, 102])
        notebook.wait("return document.querySelectorAll('.widget-readout:not([style*=none])').length", 2)

    run_the_cell()
    # The number beside a slider lies just past its end.
    row = "div[contains(@title, 'red:')]/ancestor::div[contains(@class, 'widget-hbox')][1]//div"
    handle, beyond = (
        notebook.find(f"{row}[contains(@class, '{name}')]") for name in ("noUi-handle", "readout")
    )
    module("selenium.webdriver").ActionChains(page).drag_and_drop(handle, beyond).perform()
    notebook.wait(MIDDLE, [255, 0, 102])

    run_the_cell()
    notebook.press("Fit")
    notebook.wait(MIDDLE, [156, 0, 214])
    notebook.wait(SAYS.format("Exact match"))
    # What the sliders send back as the fit moves them is no edit.
    notebook.holds("explorer.params == explorer.fit.params")

    substance = "uniform vec3 moss_color = vec3(0, 1, 0); uniform float moss_coverage;\nvoid main"
    notebook.run(
        CELL.replace("void main", substance).replace("red, gl_FragCoord.x > 7.0, blue", "moss_color")
    )
    notebook.wait(MIDDLE, [0, 255, 0])
    for name, color in (("moss_coverage", [240, 51, 140]), ("red", [0, 255, 0])):
        label = notebook.find(f"div[contains(@title, '{name}:')]")
        module("selenium.webdriver").ActionChains(page, duration=0).move_to_element(label).perform()
        notebook.wait(MIDDLE, color)
    notebook.holds("explorer.params['moss_color'] == [0, 1, 0]")


HELD = """
import dataclasses, time
from shaderfit.ui import workbench
def held(*arguments, callback, **options):
    def report(progress):
        for step in range(10**6):
            moved = dataclasses.replace(progress, params=progress.params | {"red": 0.1 + step % 7 / 70})
            if callback(moved):
                return True
            time.sleep(0.02)
    return sf.fit(*arguments, callback=report, **options)
workbench.fit = held
"""


def test_in_jupyterlab_no_drag_click_colour_or_file_is_lost(lab, tmp_path):
    notebook, driver = lab[0], module("selenium.webdriver")
    tinted = CELL.replace("void main", "uniform vec3 ink = vec3(0); // color\nvoid main")
    notebook.run(HELD + tinted)
    notebook.wait("return document.querySelectorAll('.widget-colorpicker').length", 1)
    box = notebook.find(
        "div[contains(@title, 'ink:')]/following::input[@type='text' and not(@style)][last()]"
    )
    for typed, shown in (("rgb(255, 0, 51)", "#ff0033"), ("reddish", "#ff0033")):
        box.send_keys(driver.Keys.CONTROL, "a")
        box.send_keys(typed, driver.Keys.ENTER)
        until(lambda shown=shown: box.get_property("value") == shown, "the colour's code")
    notebook.wait(SAYS.format("reddish"))

    track = notebook.find("div[contains(@title, 'red:')]/following::div[contains(@class, 'noUi-base')]")
    handle = track.find_element("class name", "noUi-handle")
    chain = driver.ActionChains(notebook.page, duration=0).click_and_hold(handle)
    chain.move_by_offset(20, 0).pause(1).move_by_offset(20, 0).release().perform()
    notebook.holds("explorer.params['red'] > 0.3")
    notebook.press("Undo")
    notebook.holds("explorer.params['red'] == 0.2 and explorer.params['ink'] == [1, 0, 0.2]")

    for _ in range(2):
        notebook.press("Fit")
        notebook.holds("explorer._workbench.fitting and len(explorer._workbench.losses) > 12")
        notebook.drag(track, (0.8, 0.5))
        notebook.holds("not explorer._workbench.fitting and explorer.wait() is None")
        notebook.holds("abs(explorer.params['red'] - 0.8) < 0.03")

    notebook.run("workbench.fit = sf.fit\nexplorer = sf.explore()\nexplorer")
    notebook.wait("return document.querySelectorAll('.widget-colorpicker').length", 0)
    for _ in range(2):
        notebook.find("input[@type='file']").send_keys(str(street.save(tmp_path / "street.png")))
        notebook.holds("explorer._workbench.state.photo")
        notebook.press("Undo")
        notebook.holds("not explorer._workbench.state.photo")


def test_in_jupyterlab_from_a_photograph_to_a_saved_and_exported_material(lab, tmp_path):
    notebook, folder = lab
    notebook.run("import shaderfit as sf\nexplorer = sf.explore(time=4)\nexplorer")
    frame = notebook.find(
        "button[starts-with(., 'Drop a photograph')]/parent::div[contains(@style, '320px')]"
    )
    picture = base64.b64encode(street.save(tmp_path / "street.png").read_bytes()).decode()
    notebook.page.execute_script(DROP, frame, picture)
    notebook.wait("return document.querySelectorAll('.shaderfit-frame .handle').length", 4)
    photo = "explorer._workbench.state.photo"
    for index, start in enumerate([(0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99)]):
        notebook.drag(frame, start, street.share(street.CORNERS[index]))
        notebook.holds(f"abs({photo}.outline[{index}][1] - {street.CORNERS[index][1]}) < 2")
    notebook.choose("Paint out")
    notebook.wait("return document.querySelector('.shaderfit-frame').dataset.tool", "Paint out")
    (x, y), reach = street.BLOB[0], 11
    square = [
        (x + reach * i, y + reach * j) for i, j in ((-1, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (1, 1))
    ]
    notebook.drag(frame, *map(street.share, square))
    notebook.holds(f"{photo}.mask")

    notebook.press("Fit")
    notebook.holds("explorer.fit and explorer.fit.shader.name == 'material'")
    notebook.press("Another seed")
    notebook.press("Another seed")
    notebook.holds("explorer.params['seed'] == explorer.fit.params['seed'] + 2")
    notebook.press("Undo")
    notebook.holds("explorer.params['seed'] == explorer.fit.params['seed'] + 1")
    notebook.choose("Sphere")
    notebook.drag(notebook.find("div[@data-tool='Light']"), (0.3, 0.3), (0.75, 0.5))
    notebook.holds("abs(explorer._view._light[0] - 0.5) < 0.02")
    notebook.press("Save")
    notebook.wait(SAYS.format("Wrote street-fit"))
    saved = sf.load_fit(folder / "street-fit")
    assert street.foreign(saved.target) < 0.005 and street.foreign(saved.image) == 0

    notebook.run("explorer = sf.explore()\nexplorer")
    notebook.wait(SAYS.format("Wrote"), False)
    notebook.type("street-fit")
    notebook.press("Open")
    notebook.holds(f"explorer.params == {saved.params!r} and {photo}.corners and {photo}.mask")
    notebook.choose("webgl2")
    notebook.type("street.frag")
    notebook.press("Export")
    notebook.wait(SAYS.format("Wrote street.frag"))
    assert sf.load(folder / "street.frag").params["seed"].default == saved.params["seed"]
