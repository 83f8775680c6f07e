"""The real preview window on a virtual screen, driven with xdotool.

Run as a script, this is the ``shaderfit`` command with an observer: after each frame it writes where the
controls are and what the window holds. Input comes only through X, and pictures only from the screen.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ImageGrab

PATIENCE = int(os.environ.get("SHADERFIT_TEST_PATIENCE", 240))
TOOLS = ("Xvfb", "xdotool")


def missing_tools():
    return [tool for tool in TOOLS if not shutil.which(tool)]


def until(condition, what, alive=lambda: None):
    """Wait for a true value. The limit is for a hang, and is far beyond what a busy machine needs."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        alive()
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def end(process):
    process.terminate()
    try:
        process.wait(30)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


@contextmanager
def screen(width=1400, height=900):
    """Start an X server on a free display, and yield the display's name."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{width}x{height}x24", "-nolisten", "tcp"]
    # No key repeat, which a slow moment between a press and its release would set off.
    with subprocess.Popen(
        [*command, "-noreset", "-r"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            number = server.stdout.readline().decode().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            end(server)


def environment(display):
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE")
    }
    return kept | {"DISPLAY": display, "OMP_NUM_THREADS": "1", "LP_NUM_THREADS": "1"}


class Preview:
    def __init__(self, display, folder, *arguments, prelude=""):
        self.display, self.folder = display, Path(folder)
        self._state, self._log = self.folder / ".state.json", self.folder / ".log"
        self._state.unlink(missing_ok=True)
        self._env = environment(display)
        with self._log.open("w") as log:
            command = [sys.executable, __file__, str(self._state), prelude, "preview", *map(str, arguments)]
            self.process = subprocess.Popen(command, cwd=folder, env=self._env, stdout=log, stderr=log)

    def __enter__(self):
        try:
            self.until(self._state.exists, "the first frame")
            self.xdotool("windowmove", self.state["window"], 0, 0)
            self.xdotool("windowfocus", self.state["window"])
            self.point(5, 5)
        except BaseException:
            end(self.process)
            raise
        return self

    def __exit__(self, *_):
        end(self.process)

    @property
    def state(self):
        return json.loads(self._state.read_text())

    @property
    def log(self):
        return self._log.read_text()

    def until(self, condition, what):
        def alive():
            assert self.process.poll() is None, f"the window ended before {what}:\n{self.log}"

        return until(condition, what, alive)

    def expect(self, **wanted):
        """Wait for a frame in which each field has a value, or passes a test, and return its state."""

        def reached():
            state = self.state
            tests = (
                want(state[key]) if callable(want) else state[key] == want for key, want in wanted.items()
            )
            return all(tests) and state

        try:
            return self.until(reached, str(wanted))
        except AssertionError as error:
            error.add_note(f"The window has { ({key: self.state[key] for key in wanted}) }")
            raise

    def xdotool(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self._env, check=True, timeout=PATIENCE)

    def point(self, x, y):
        self.xdotool("mousemove", round(x), round(y))
        self.expect(pointer=[round(x), round(y)])

    def place(self, label, along=0.5):
        """A point of a control, once the layout has come to rest."""
        state = self.expect(items=lambda items: label in items, settled=True)
        left, top, right, bottom = state["items"][label]
        return round(left + along * (right - left)), round((top + bottom) / 2)

    def button(self, down):
        self.xdotool("mousedown" if down else "mouseup", 1)
        self.expect(pressed=down)

    def click(self, label):
        def reached():
            self.point(*(place := self.place(label)))
            return place == self.place(label)

        self.until(reached, f"{label} to stay under the pointer")
        self.button(True)
        self.button(False)

    def pick(self, menu, index):
        self.click(menu)
        self.click(f"{menu} {index}")

    def on_picture(self, u, v):
        """The point at these shares of the picture's width and height."""
        left, top, width, height = self.expect(settled=True)["picture"]
        return left + u * width, top + v * height

    def drag(self, start, *stops):
        self.point(*start)
        self.button(True)
        for stop in stops:
            self.point(*stop)
        self.button(False)

    def answer(self, text):
        """Type over the path in the open dialog, and press Enter."""
        self.expect(typing=True, settled=True)
        self.xdotool("type", "--", text)
        self.expect(dialog=text)
        self.xdotool("key", "Return")

    def drop(self, *paths):
        """xdotool cannot drag between programs, so the observer makes the call that glfw would."""
        request = self._state.with_suffix(".tmp-drop")
        request.write_text(json.dumps(list(map(str, paths))))
        request.replace(self._state.with_suffix(".drop"))

    def screenshot(self):
        return ImageGrab.grab(xdisplay=self.display).crop((0, 0, *self.state["size"]))

    def pixels(self, density=1):
        """The middle copy of the picture, (H, W, 3) from 0 to 1."""
        left, top, width, height = (density * length for length in self.state["picture"])
        return (
            np.asarray(ImageGrab.grab((left, top, left + width, top + height), xdisplay=self.display)) / 255
        )

    def shows(self, expected, part=np.s_[:, :], density=1, share=0.97, within=4):
        """Wait until the screen holds ``expected(width, height)``, all but an edge or a label."""

        self.point(2, 2)  # Where no tooltip opens over it.
        deadline = time.monotonic() + PATIENCE / 2

        def matches():
            pixels = self.pixels(density)
            wanted = expected(pixels.shape[1], pixels.shape[0])[:3].permute(1, 2, 0).numpy()
            found = (np.abs(pixels - wanted).max(-1) < within / 255)[part].mean()
            assert found > share or time.monotonic() < deadline, f"{found:.1%} of the picture is right"
            return found > share

        self.until(matches, "the expected picture")

    def resize(self, width, height):
        self.xdotool("windowsize", self.state["window"], width, height)
        self.expect(size=[width, height])

    def quit(self, *, discard=False):
        """Without ``discard``, the window must close with no question."""
        self.xdotool("key", "ctrl+q")
        if discard:
            self.point(*self.place("Discard"))
            self.xdotool("click", 1)
        return self.ended()

    def ended(self):
        return self.process.wait(PATIENCE)


def observe(path):
    import glfw
    from slimgui import imgui

    from shaderfit.ui.window.app import App
    from shaderfit.ui.window.system import Window

    frame = {"items": {}, "before": {}, "message": "", "state": None, "ids": [], "answer": (None, 0)}

    def after(owner, name, hook):
        original = getattr(owner, name)

        def hooked(*arguments, **options):
            result = original(*arguments, **options)
            hook(*arguments)
            return result

        setattr(owner, name, hooked)

    def placed(label, *_):
        name = label.rpartition("#")[2]
        name = f"{name} {frame['ids'][-1]}" if name in ("lock", "reset", "fold") else name
        frame["items"][name] = [*imgui.get_item_rect_min(), *imgui.get_item_rect_max()]

    def drawn(app):
        from shaderfit.ui.window.viewport import Rect

        io, bench, items = imgui.get_io(), app.workbench, frame["items"]
        left, top, right, bottom = items.get("stage", (0, 0, 1, 1))
        state, dialog, photo = bench.state, app.prompts.dialog, bench.state.photo
        # The last message stays here after the window has let it go.
        frame["message"] = (app.documents.message or [frame["message"]])[0]
        frame["state"] = {
            "window": glfw.get_x11_window(app.window._handle),
            "size": [round(length) for length in io.display_size],
            "pointer": list(io.mouse_pos),
            "pressed": imgui.is_mouse_down(imgui.MouseButton.LEFT),
            "typing": io.want_text_input,
            "items": items,
            "settled": items == frame["before"] and not app.window._frames_due,
            "picture": app.stage.viewport.picture(
                Rect(left, top, right - left, bottom - top), app.stage.aspect
            ),
            "view": app.stage.view,
            "caption": app.stage.caption,
            "final": app.stage.finished,
            "problem": app.documents.error or app.stage.problem,
            "message": frame["message"],
            "dialog": dialog and dialog.text,
            "refusal": getattr(dialog, "_error", None),
            "shader": state.shader and state.shader.name,
            "values": state.values,
            "locked": sorted(state.locked),
            "corners": photo and photo.corners,
            "crop": photo and photo.crop,
            "masked": bool(photo and photo.mask),
            "light": app.stage.light,
            "unsaved": bench.is_unsaved(),
            "thumbnails": sum(map(bool, app.shelf.thumbnails.values())),
            "fitting": bench.fitting,
            "losses": bench.losses,
            "status": bench.status,
        }
        if items != frame["before"]:
            app.window.wake()
        frame["before"], frame["items"] = items, {}

    def shown(_):
        if frame["state"]["pointer"] != frame["answer"][0]:
            frame["answer"] = frame["state"]["pointer"], time.monotonic()
        frame["state"]["answered"] = frame["answer"][1]
        path.with_suffix(".tmp").write_text(json.dumps(frame["state"], default=str))
        path.with_suffix(".tmp").replace(path)

    def waited(window):
        if (request := path.with_suffix(".drop")).exists():
            paths = json.loads(request.read_text())
            request.unlink()
            window._drop(None, paths)

    for name in (
        "color_picker4",
        "button",
        "invisible_button",
        "checkbox",
        "selectable",
        "color_button",
        "slider_float",
        "slider_int",
        "input_double",
    ):
        after(imgui, name, placed)
    after(imgui, "push_id", frame["ids"].append)
    after(imgui, "pop_id", frame["ids"].pop)
    after(App, "draw", drawn)
    after(Window, "wait", waited)
    after(glfw, "swap_buffers", shown)


if __name__ == "__main__":
    from shaderfit.cli import main

    exec(sys.argv[2])
    observe(Path(sys.argv[1]))
    sys.exit(main(sys.argv[3:]))
