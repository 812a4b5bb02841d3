from hypothesis import strategies as st

_TROUBLE = [
    *"\n\r\t \0\x1b\x85\u2028\u3000\ufeff\ud800#=$>-*_`\\&|~⟦⟧中a1.",
    *[
        "```",
        "```text\n",
        "~~~",
        "<%",
        "%>",
        "%%",
        "$=",
        "[[a]]",
        "![](x)",
        "<img>",
        "<!--",
        "---",
        "    ",
        "::",
    ],
    *[
        "^m1",
        "\n\n^m2\n",
        "> [!quote] x\n",
        "- [ ] ",
        "#tag",
        "⟦41⟧",
        "{{x}}",
        "## Lesson\n",
        "→ [[x]]",
        "word",
    ],
]

awkward_text = st.lists(st.sampled_from(_TROUBLE) | st.text(max_size=3), max_size=12).map("".join)
