import pytest

from answering.reply import read_reply, read_so_far


def read(reply):
    return [(statement.text, list(statement.marks)) for statement in read_reply(reply)]


CASES = [
    ("It is red [1]. It is old [2, 3].", [("It is red.", [1]), ("It is old.", [2, 3])]),
    ("It is red.[1][3] It is old. [2]", [("It is red.", [1, 3]), ("It is old.", [2])]),
    ("It is red[1-3]. Use X500[2].", [("It is red.", [1, 2, 3]), ("Use X500.", [2])]),
    ("它是红色的【1】。它很旧［２，３］。", [("它是红色的。", [1]), ("它很旧。", [2, 3])]),
    (
        "[2] It is red.\nIt is very old.\n[Passage 1]\nThat is all.",
        [("It is red.", [2]), ("It is very old.", [1]), ("That is all.", [])],
    ),
    ("Read `items[1]` or a[1] or my_list[2] first [3].", [("Read `items[1]` or a[1] or my_list[2] first.", [3])]),
    (
        "Run this:\n```\nx = y [1]\n```\nIt prints two [2].",
        [("Run this:", []), ("```\nx = y [1]\n```", []), ("It prints two.", [2])],
    ),
    ("1. Open the lid [1].\n2. Pour 1.5 litres [2].", [("Open the lid.", [1]), ("Pour 1.5 litres.", [2])]),
    ("<think>Is it [2]? No. Maybe.</think>\nIt is red [1].", [("It is red.", [1])]),
    ("The user asks about colour. Passage [2] says blue. Hm.</think>It is red [1].", [("It is red.", [1])]),
    ("It is red [1]. It is old [2]. <think>And then", [("It is red.", [1]), ("It is old.", [2])]),
]


@pytest.mark.parametrize(("reply", "expected"), CASES)
def test_sentences_and_their_marks(reply, expected):
    assert read(reply) == expected


@pytest.mark.parametrize("reply", [reply for reply, _ in CASES])
def test_what_is_released_early_is_never_taken_back(reply):
    final = read_reply(reply)
    for length in range(len(reply) + 1):
        whole, draft, settled = read_so_far(reply[:length])
        assert "think" not in draft
        if settled:
            assert whole == final[: len(whole)]


def test_a_sentence_is_released_once_the_next_has_begun():
    whole, draft, settled = read_so_far("It is red [1]. It is very")
    assert ([statement.text for statement in whole], draft, settled) == (["It is red."], " It is very", True)


def test_headings_lead_ins_and_code_make_no_claim():
    statements = read_reply("## Steps\n**Tools**\nDo as follows:\n```\nls\n```\n- Turn it off.")
    assert [statement.is_claim for statement in statements] == [False, False, False, False, True]


@pytest.mark.parametrize(
    ("sentence", "is_refusal"),
    [
        ("The source does not contain lead [1].", False),
        ("There is no information desk on deck two.", False),
        ("The documents do not contain enough information on that.", True),
        ("There is no mention of the fare.", True),
    ],
)
def test_only_a_real_refusal_is_one(sentence, is_refusal):
    assert read_reply(sentence)[0].is_refusal == is_refusal
