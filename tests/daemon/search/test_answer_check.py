from itertools import permutations, product

from paretune.daemon.search.answer_check import AnswerCheck, answers_agree
from tests.daemon.search.toys import make_space


def check_after(*answers):
    answer_check = AnswerCheck(make_space(3, 3, 3, 3, 3, 3), 1e-4)
    for config, instance, answer in answers:
        answer_check.add(tuple(config.ljust(6, "0")), instance, answer)
        answer_check.overruled()
    return answer_check


def overruled(answer_check):
    return {"".join(config).rstrip("0") for config in answer_check.overruled()}


def test_answers_agree_within_tolerance_and_in_any_case():
    assert answers_agree("sat", "SAT", 0) and not answers_agree("SAT", "UNSAT", 1)
    assert answers_agree(1000.0, 1000.05, 1e-4) and not answers_agree(1000.0, 1001.0, 1e-4)
    assert answers_agree(0.0, 1e-9, 1e-4)


def test_agreement_is_no_dispute():
    answer_check = check_after(("", 0, 5.0), ("1", 0, 5.0001), ("1", 1, 7.0))
    assert not answer_check.disputed and not answer_check.overruled()


def test_many_copies_of_a_wrong_mode_do_not_outvote_the_default():
    copies = [("1" + "".join(rest), 0, "UNSAT") for rest in product("012", repeat=5)]
    for answers in ([("", 0, "SAT"), *copies], [*copies, ("", 0, "SAT")]):
        answer_check = check_after(*answers)
        assert answer_check.disputed == {0}
        assert len(answer_check.overruled()) == len(copies)
        assert "" not in overruled(answer_check)


def test_a_configuration_that_was_wrong_elsewhere_overrules_no_other():
    answers = [("", 0, "SAT"), ("1", 0, "UNSAT"), ("1", 1, "UNSAT"), ("0222", 1, "SAT")]
    for order in permutations(answers):
        assert overruled(check_after(*order)) == {"1"}


def test_a_configuration_that_a_checker_rejected_overrules_no_other():
    answer_check = check_after(("1", 0, "UNSAT"), ("0222", 0, "SAT"))
    answer_check.reject(tuple("100000"))
    assert "0222" not in overruled(answer_check)


def test_the_default_is_overruled_if_its_mode_stands_alone():
    answer_check = check_after(
        ("", 0, "UNSAT"), ("01", 0, "UNSAT"), ("1", 0, "SAT"), ("2", 0, "SAT")
    )
    assert overruled(answer_check) == {"", "01"}


def test_one_mode_against_another_goes_to_the_default():
    assert overruled(check_after(("", 0, "UNSAT"), ("11", 0, "SAT"), ("12", 0, "SAT"))) == {
        "11",
        "12",
    }
