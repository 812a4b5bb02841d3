import pytest

from tests.support.browser import browsing
from tests.support.helpers import talk
from tests.support.web_repair import repair_web_ui
from vaultmem.notes import memories


@pytest.fixture
def web(make_dsh, store):
    said = talk(
        store,
        "Keep replies short, please. No customer-service tone.",
        "Will do.",
        "我对花生过敏，推荐菜谱别带花生",
    )
    memories.add(
        store,
        "The user wants short replies, with no customer-service tone.",
        "preference",
        sources=[said[0].link],
    )
    memories.add(store, "用户对花生过敏。", sources=[said[2].link])
    memories.add(store, "Convert the XLSX export to streaming.", "open", scope="project:/code/billing")
    memories.add(store, "用户最近失眠。", scope="companion")
    dsh = make_dsh("web")
    repair_web_ui(dsh.profile_folder)
    return dsh.start()


@pytest.fixture
def open_page(web):
    with browsing(web) as open_settings:
        yield open_settings
