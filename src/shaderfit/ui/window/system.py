"""The window as the operating system has it: its OpenGL context, its events and its scale."""

import os
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import glfw
import moderngl
from slimgui import imgui

from ...backends.opengl_canvas import before_the_driver
from ...core.errors import ShaderfitError, require
from ..opening import NO_WINDOW
from . import theme

_SIZE = 1280, 820
_SMALLEST = 820, 480
_POLL_SECONDS = 0.15
# Dear ImGui needs a few frames to lay out what an event has opened, and a second to show a tooltip.
_SETTLING_FRAMES = 3
_AWAKE_SECONDS = 1.0


class Window:
    """Frames are drawn only when something has happened, so an idle window costs nothing.

    Attributes:
        dropped: Files dropped on the window, for the application to take.
        keys: What was pressed since the last frame, such as ``"f"`` or ``"ctrl+s"``.
        mono: A monospaced font.
    """

    def __init__(self, handle: Any, context: moderngl.Context) -> None:
        from slimgui.integrations.glfw import GlfwRenderer

        self.context = context
        self.dropped: list[Path] = []
        self.keys: list[str] = []
        self._handle = handle
        self._frames_due = _SETTLING_FRAMES
        self._awake_until = 0.0
        self._woken = False
        self._open = True
        self._title = ""
        self._scale = 0.0
        self._gui = GlfwRenderer(
            handle,
            prev_key_callback=self._key,
            prev_char_callback=self._pressed,
            prev_mouse_button_callback=self._pressed,
            prev_cursor_pos_callback=self._stirred,
            prev_scroll_callback=self._stirred,
            prev_window_focus_callback=self._stirred,
        )
        glfw.set_window_refresh_callback(handle, self._stirred)
        glfw.set_framebuffer_size_callback(handle, self._stirred)
        glfw.set_window_content_scale_callback(handle, self._stirred)
        glfw.set_drop_callback(handle, self._drop)  # type: ignore[arg-type]
        imgui.get_io().ini_filename = None
        self.mono = theme.load_fonts()

    @property
    def closing(self) -> bool:
        return bool(glfw.window_should_close(self._handle))

    @closing.setter
    def closing(self, wanted: bool) -> None:
        glfw.set_window_should_close(self._handle, wanted)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            glfw.set_window_title(self._handle, theme.printable(title))

    def wake(self) -> None:
        """Ask for a frame, from any thread."""
        if self._open and not self._woken:
            self._woken = True
            glfw.post_empty_event()

    def wait(self, *, hurry: bool) -> bool:
        """Wait briefly for events, and say whether a frame is due. With ``hurry``, one is."""
        self._woken |= hurry
        glfw.wait_events_timeout(0.001 if self._frames_due or self._woken else _POLL_SECONDS)
        due = self._woken or self._frames_due > 0 or time.monotonic() < self._awake_until
        self._woken, self._frames_due = False, max(self._frames_due - 1, 0)
        return due and min(glfw.get_framebuffer_size(self._handle)) > 0

    @contextmanager
    def frame(self) -> Iterator[None]:
        if (scale := self._design_scale()) != self._scale:
            self._scale = scale
            theme.apply(scale)
            width, height = (round(length * scale) for length in _SMALLEST)
            glfw.set_window_size_limits(self._handle, width, height, glfw.DONT_CARE, glfw.DONT_CARE)
        self._gui.new_frame()
        imgui.new_frame()
        yield
        self.keys.clear()
        imgui.render()
        size = glfw.get_framebuffer_size(self._handle)
        screen = self.context.screen
        screen.viewport = screen.scissor = (0, 0, *size)
        screen.use()
        screen.clear(*theme.BACKDROP)
        self._gui.render(imgui.get_draw_data())
        glfw.swap_buffers(self._handle)

    def release(self) -> None:
        self._open = False
        self._gui.shutdown()

    def _design_scale(self) -> float:
        """On macOS and Wayland the framebuffer is scaled for us; on Windows and X11 we scale."""
        density = glfw.get_framebuffer_size(self._handle)[0] / max(glfw.get_window_size(self._handle)[0], 1)
        return round(float(glfw.get_window_content_scale(self._handle)[0] / density), 2) or 1.0

    def _stirred(self, *_: Any) -> None:
        self._frames_due = max(self._frames_due, _SETTLING_FRAMES)
        self._awake_until = time.monotonic() + _AWAKE_SECONDS

    def _pressed(self, *_: Any) -> None:
        # Dear ImGui takes queued presses one a frame, and the move before each in another.
        self._stirred()
        self._frames_due += 2

    def _key(self, _: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        """Dear ImGui reads modifiers once a frame, and would miss a chord that is quicker than that."""
        self._pressed()
        if action == glfw.PRESS and not modifiers & glfw.MOD_ALT:
            # Letters follow the keyboard's layout, and digits their place, as AZERTY shifts them.
            name = chr(key) if glfw.KEY_0 <= key <= glfw.KEY_9 else glfw.get_key_name(key, scancode) or ""
            control = bool(modifiers & (glfw.MOD_CONTROL | glfw.MOD_SUPER))
            self.keys.append(
                "ctrl+" * control + "shift+" * bool(control and modifiers & glfw.MOD_SHIFT) + name
            )
            if self.keys[-1] == "ctrl+v":
                # slimgui leaves Dear ImGui with a clipboard of its own.
                text = glfw.get_clipboard_string(None)  # type: ignore[arg-type]
                imgui.set_clipboard_text(theme.printable(os.fsdecode(text or b"")))

    def _drop(self, _: Any, paths: list[str]) -> None:
        self.dropped += map(Path, paths)
        self._stirred()


@contextmanager
def opened() -> Iterator[Window]:
    with ExitStack() as cleanup:
        cleanup.enter_context(warnings.catch_warnings())
        # Wayland lacks some cursors and requests, which does no harm.
        warnings.simplefilter("ignore", glfw.GLFWError)
        handle = _create(cleanup)
        glfw.make_context_current(handle)
        glfw.swap_interval(1)
        if sys.platform == "linux":
            # PyOpenGL guesses from the environment, and must agree with glfw.
            os.environ.setdefault("PYOPENGL_PLATFORM", "egl" if _on_wayland() else "glx")
        require("OpenGL.GL", "preview", "the preview window")
        context = _attach()
        cleanup.callback(imgui.destroy_context, imgui.create_context())
        window = Window(handle, context)
        cleanup.callback(window.release)
        yield window


def _create(cleanup: ExitStack) -> Any:
    before_the_driver()
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always", glfw.GLFWError)
        if glfw.init():
            cleanup.callback(glfw.terminate)
            # macOS offers OpenGL 3.3 only as a forward-compatible core profile.
            glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
            glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
            glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
            glfw.window_hint(glfw.OPENGL_FORWARD_COMPAT, True)
            glfw.window_hint(glfw.SCALE_TO_MONITOR, True)
            if handle := glfw.create_window(*_first_size(), "shaderfit", None, None):
                return handle
    reason = complaints[-1].message if complaints else "no reason was given"
    raise ShaderfitError(f"cannot open an OpenGL 3.3 window on this display ({reason}); {NO_WINDOW}")


def _first_size() -> tuple[int, int]:
    if not (monitor := glfw.get_primary_monitor()):
        return _SIZE
    scale = 1.0 if sys.platform == "darwin" else glfw.get_monitor_content_scale(monitor)[0]
    width, height = (round(0.95 * length / scale) for length in glfw.get_monitor_workarea(monitor)[2:])
    return min(width or _SIZE[0], _SIZE[0]), min(height or _SIZE[1], _SIZE[1])


def _on_wayland() -> bool:
    return hasattr(glfw, "get_platform") and glfw.get_platform() == glfw.PLATFORM_WAYLAND


class _Loader:
    """Finds OpenGL's functions through glfw, which knows whether its context is GLX, EGL, WGL or NSGL."""

    def load_opengl_function(self, name: str) -> int:
        return int(glfw.get_proc_address(name) or 0)

    def __enter__(self) -> None: ...

    def __exit__(self, *_: object) -> None: ...

    def release(self) -> None: ...


def _attach() -> moderngl.Context:
    moderngl.init_context(_Loader())
    return moderngl.get_context()
