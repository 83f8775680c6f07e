"""The notebooks in a real kernel, and the widget in real JupyterLab."""

import os
import re
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import numpy as np
import pytest
from browser import chromium
from desktop import PATIENCE, end, until
from support import ROOT, module


@pytest.fixture(autouse=True)
def private_jupyter(tmp_path, monkeypatch):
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
    assert shown.count("<Figure") == 3 and "progress.gif" in shown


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


def test_in_jupyterlab_a_slider_and_the_fit_button_change_the_picture(tmp_path):
    formats = module("nbformat")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = formats.v4.new_notebook(cells=[formats.v4.new_code_cell(CELL)], metadata=kernel)
    formats.write(notebook, tmp_path / "widget.ipynb")
    with jupyterlab(tmp_path) as url, chromium() as page:

        def wait(script, expected):
            def check():
                text = page.execute_script("return document.querySelector('.jp-OutputArea')?.innerText")
                assert "Traceback" not in (text or ""), text

            until(lambda: page.execute_script(script) == expected, f"{expected} from {script}", check)

        def run_the_cell():
            wait(KERNEL_IS_READY, True)
            page.execute_script("window.jupyterapp.commands.execute('notebook:run-all-cells')")
            wait(MIDDLE, [51, 0, 102])
            wait("return document.querySelectorAll('.noUi-handle').length", 2)

        page.get(url("widget.ipynb"))
        run_the_cell()
        # The number beside a slider lies just past its end.
        handle, beyond = (page.find_element("class name", name) for name in ("noUi-handle", "widget-readout"))
        module("selenium.webdriver").ActionChains(page).drag_and_drop(handle, beyond).perform()
        wait(MIDDLE, [255, 0, 102])

        run_the_cell()
        page.find_element("xpath", "//button[normalize-space()='Fit']").click()
        wait(MIDDLE, [156, 0, 214])
        wait("return document.querySelector('.jp-OutputArea').innerText.includes('Exact match')", True)
        # What the sliders send back as the fit moves them is no edit.
        assert page.execute_async_script(ASK, "explorer.params == explorer.fit.params") == "True"
