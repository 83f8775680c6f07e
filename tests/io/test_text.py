import codecs

import pytest
from support import RAMP

from shaderfit import ShaderfitError
from shaderfit.io.text import read_json, read_text

TEXT = "// Mur d'été – 5 €\nvoid main() {\n\tx = 1.0;\n}\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF8 * 2, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (b"", "utf-16-le"),
        (b"", "utf-16-be"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "cp1252"),
    ],
)
def test_every_encoding_and_line_end_gives_the_same_text(tmp_path, mark, encoding, newline):
    (tmp_path / "é a.frag").write_bytes(mark + TEXT.replace("\n", newline).encode(encoding))
    assert read_text(tmp_path / "é a.frag") == TEXT


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("大きさを表示する", "shift_jis"),
        ("砖块的大小和颜色", "gbk"),
        ("Размер кирпича и цвет", "cp1251"),
    ],
)
def test_a_comment_is_read_in_its_code_page(tmp_path, comment, encoding):
    text = f"// {comment}\n" + RAMP
    (tmp_path / "a.frag").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.frag") == text


@pytest.mark.parametrize("end", [b"\0", b"\x1a"])
def test_an_end_of_file_mark_is_dropped(tmp_path, end):
    (tmp_path / "a").write_bytes(TEXT.encode() + end)
    assert read_text(tmp_path / "a") == TEXT


def test_an_accent_far_into_a_file_and_an_escaped_emoji_are_read(tmp_path):
    text = " " * 300_000 + '["é", "\\ud83d\\ude42"]'
    for encoding in ("utf-8", "cp1252"):
        (tmp_path / "a").write_bytes(text.encode(encoding))
        assert read_json(tmp_path / "a") == ["é", "🙂"]


def test_a_binary_file_is_refused(tmp_path):
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    with pytest.raises(ShaderfitError, match=r"a\.png is not a text file"):
        read_text(tmp_path / "a.png")


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "a").open("wb") as file:
        file.truncate(65 << 20)
    with pytest.raises(ShaderfitError, match="is too large: the limit is 64 MiB"):
        read_text(tmp_path / "a")


def test_json_may_have_comments_and_a_last_comma_but_strings_are_left_alone(tmp_path):
    (tmp_path / "a.json").write_text(
        '// mine\n{"a": [1, 2,], /* "old" */ "b": "http://x/*y*/\\",]", // last\n}'
    )
    assert read_json(tmp_path / "a.json") == {"a": [1, 2], "b": 'http://x/*y*/",]'}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", " is empty"),
        (
            '/* one\ntwo */ {"a": 0,5}',
            ", in '{\"a\": 0,5}': not valid JSON: Expecting property name enclosed in double quotes",
        ),
        ('{\n"a": }', ":2:6: not valid JSON: Expecting value"),
        ("[" * 100_000, ": not valid JSON: it nests too deeply, or a number is too long"),
    ],
    ids=["empty", "after a comment", "plain", "deep"],
)
def test_bad_json_is_placed(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(ShaderfitError) as caught:
        read_json(tmp_path / "a.json")
    assert str(caught.value) == f"{tmp_path / 'a.json'}{message}"


def test_a_name_with_two_values_is_refused(tmp_path):
    (tmp_path / "a.json").write_text('{"rows": 4, "joint": 1, "joint": 1, "rows": 9}')
    with pytest.raises(ShaderfitError, match="gives 'rows' twice, as 4 and as 9"):
        read_json(tmp_path / "a.json")


def test_a_markdown_fence_is_dropped_and_the_lines_keep_their_numbers(tmp_path):
    (tmp_path / "a.frag").write_bytes(b"\r\n```glsl\r\nfloat a;\r\n```\r\n")
    assert read_text(tmp_path / "a.frag") == "\n\nfloat a;\n"
