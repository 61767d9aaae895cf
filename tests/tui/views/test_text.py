import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretune.protocol.durations import duration, parse_duration
from paretune.tui.views.text import bold, cells, inert, number, numbers, percent, table


@given(st.text(st.characters()))
def test_inert_text_has_nothing_that_a_terminal_acts_on(text):
    assert inert(text).isprintable()
    assert inert(text) == text or not text.isprintable()


@given(st.floats(0.01, 1e9))
def test_a_duration_reads_back_as_about_the_same(seconds):
    assert parse_duration(duration(seconds)) == pytest.approx(seconds, rel=0.05)


def test_durations_carry_into_the_next_unit():
    shown = [duration(s) for s in (0, 59.6, 61, 3599.7, 3900, 86400, 200000)]
    assert shown == ["0s", "1m", "1m01s", "1h", "1h05m", "24h", "2d08h"]


@given(st.floats(-1e30, 1e30, allow_subnormal=False))
def test_a_number_is_short_and_keeps_three_digits(value):
    assert float(number(value)) == pytest.approx(value, rel=0.006, abs=0)
    assert len(number(value)) <= 11


def test_a_column_tells_close_values_apart():
    assert numbers([0.61234, 0.5, None]) == ["0.612", "0.5", "-"]
    assert numbers([10.231, 10.236]) == ["10.23", "10.24"]


def test_a_rare_failure_is_not_rounded_away():
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]


def test_tables_line_up_styled_and_wide_text():
    assert {cells(line) for line in table([[bold("a"), "1"], ["求解器", "22"]], "<>")} == {10}
