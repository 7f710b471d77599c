import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnessctl.personas.captions import clean_captions
from harnessctl.records.errors import HarnessError

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def stamp(seconds):
    return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}"


def cue(start, end, text):
    return f"{stamp(start)} --> {stamp(end)} align:start\n{text}\n\n"


def vtt(*texts):
    return "WEBVTT\n\n" + "".join(cue(n, n + 1, text) for n, text in enumerate(texts))


def srt(*texts):
    return "".join(
        f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{text}\n\n" for n, text in enumerate(texts)
    )


def scrolling(*lines):
    """As automatic captions come: each line is typed, held for an instant, then shown above the next."""
    cues = (
        cue(n, n + 0.99, f"{above}\n{line}") + cue(n + 0.99, n + 1, f"{line}\n ")
        for n, (above, line) in enumerate(zip((" ", *lines), lines, strict=False))
    )
    return "WEBVTT\n\n" + "".join(cues)


@pytest.mark.parametrize(
    ("captions", "transcript"),
    [
        (
            scrolling("it began in", "1999", "no no", "no no", "no no way"),
            "it began in 1999 no no no no no no way",
        ),
        (
            vtt("keep it", "keep it very", "keep it very very plain", "very plain always"),
            "keep it very very plain always",
        ),
        (vtt("我们", "我们先量", "我们先量两次"), "我们先量两次"),
        (vtt("No.", "No.", "No."), "No. No. No."),
        (vtt("I know that", "that is wrong"), "I know that that is wrong"),
        (
            vtt("Listen.", "We will test", "We will test on Monday.", "Thanks."),
            "Listen. We will test We will test on Monday. Thanks.",
        ),
        (
            vtt("<v Host>Ready?", "<v.loud Guest>Ready?</v>", "<v Guest>Yes."),
            "Host: Ready?\n\nGuest: Ready? Yes.",
        ),
        (
            vtt("<i>a</i> < 3 &amp; b > 4, List<String>", "NOTE the position: last"),
            "a < 3 & b > 4, List<String> NOTE the position: last",
        ),
        ("WEBVTT\n\n" + cue(0, 1, "one") + "NOTE\nunsaid\n\nname\n" + cue(1, 2, "two"), "one two"),
        ("WEBVTT\n\n" + cue(0, 2, "twice over") + cue(0, 2, "twice over"), "twice over"),
        (srt("{\\an8}It was", "2", "<font color=red>of them</font>"), "It was 2 of them"),
        ("\ufeff" + srt("- Yes?", "- No.").replace("\n", "\r\n"), "- Yes?\n\n- No."),
        (srt("one", "two").replace("\n\n", "\n"), "one two"),
    ],
    ids=range(13),
)
def test_every_spoken_word_appears_once(captions, transcript):
    assert clean_captions(captions) == transcript + "\n"


@seeded
@given(st.lists(st.lists(st.sampled_from(["no", "yes", "7"]), min_size=1, max_size=3), min_size=1))
def test_scrolling_gives_back_the_speech_however_repetitive(lines):
    assert clean_captions(scrolling(*map(" ".join, lines))).split() == [
        word for line in lines for word in line
    ]


@seeded
@given(st.lists(st.sampled_from(scrolling("<v A>a b", "<c>1</c>", "&gt;").split("\n")) | st.text(max_size=6)))
def test_any_text_is_cleaned_or_refused(lines):
    try:
        assert clean_captions("\n".join(lines)).strip()
    except HarnessError as error:
        assert "no captions" in error.cause
