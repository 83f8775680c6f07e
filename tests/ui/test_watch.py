import pytest

from shaderfit.ui.watch import Watcher


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_include_that_appears_or_is_saved_is_noticed_once_it_has_come_to_rest(encoding, tmp_path):
    (tmp_path / "main.frag").write_text('#include "tone.glsl"\r\n', encoding)
    watcher = Watcher(tmp_path / "main.frag")
    assert not watcher.changed()
    for text in ("float a;", "float a, b;"):
        (tmp_path / "tone.glsl").write_text(text)
        assert [watcher.changed() for _ in range(3)] == [False, True, False]
