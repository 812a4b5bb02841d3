"""A memory's name tells it from its neighbours."""

import pytest

from vaultmem.storage.links import stem

PACKAGE = "In the package containing src/Cart.tsx, "
LONG = "The nightly export of all invoices for the finance team in Berlin runs at "
CHINESE = "在包含购物车组件和结算页面以及订单列表的那个前端子项目里面，"


@pytest.mark.parametrize(
    ("opening", "endings"),
    [
        (PACKAGE, {"use named exports only.": "named", "never import lodash.": "never"}),
        (
            PACKAGE,
            {"always write the tests with jest.": "always", "always write the tests with vitest.": "vitest"},
        ),
        (LONG, {"two.": "nightly", "three.": "three", "four.": "four"}),
        (CHINESE, {"只用具名导出。": "购物车", "不要引入 lodash。": "不要引入"}),
        ("Mind the database. ", {"Back up first.": "Mind", "Never drop a table.": "Never drop"}),
    ],
)
def test_a_name_shows_what_differs(vm, opening, endings):
    written = [vm.remember(opening + ending) for ending in endings]
    titles = [stem(record.path).removeprefix(record.id) for record in written]
    assert len(set(titles)) == len(titles)
    assert all(word in title for word, title in zip(endings.values(), titles, strict=True)), titles
    assert [vm.read(record.id).path for record in written] == [record.path for record in written]
