import io

from rj_training.terminal.narration import say


def test_letters_that_the_output_cannot_encode_are_escaped(monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written, "cp1252", newline="\n"))
    say("Grün", "漢")
    assert written.getvalue() == b"Gr\xfcn\n\\u6f22\n"
