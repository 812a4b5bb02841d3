import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.helpers import replace_in, write
from vaultmem import folder_lists
from vaultmem.memory.caller import OWNER
from vaultmem.operations import settings


@pytest.mark.parametrize(
    ("typed", "entries"),
    [
        *((typed, ["a", "b"]) for typed in ("a, b", "a，b", "a、b", "a; b", "a；b；", "a\r\n\r\nb,a")),
        (r"D:\客户，E:\私人；~/草稿、/tmp/x", [r"D:\客户", r"E:\私人", "~/草稿", "/tmp/x"]),
        (r"D:\合同、发票", [r"D:\合同、发票"]),
        ("D:\\a；\r\nD:\\b c ，", [r"D:\a", r"D:\b c"]),
        ('"C:\\Acme, Inc"\r\n"D:\\My files"', [r"C:\Acme, Inc", r"D:\My files"]),
        (r'"C:\a" "C:\b"', [r"C:\a", r"C:\b"]),
        (r"“D:\甲，乙”，'\\nas\share'", [r"D:\甲，乙", r"\\nas\share"]),
        ("\u202aC:\\Users\\me", [r"C:\Users\me"]),
        ("/home/o'neil, /home/d'arcy", ["/home/o'neil", "/home/d'arcy"]),
        ('["a, b"]', ["a, b"]),
        (" ，\n", []),
    ],
)
def test_a_list_is_split_as_people_type_it(typed, entries, run):
    run("init")
    run("config", "set", "excluded_directories", typed)
    assert run("config", "get", "excluded_directories", "--json") == entries


@given(st.lists(st.text("ab客 /\\:~,，、;\"“”'[]\n", max_size=8), max_size=4))
def test_a_list_that_is_shown_and_saved_again_is_the_same(entries):
    assert folder_lists.split(folder_lists.as_typed(entries).strip()) == entries


@pytest.mark.parametrize("name", ["excluded_directories", "bound_directories"])
@pytest.mark.parametrize(
    ("entry", "warning"),
    [
        ("clients", "not a full path"),
        ("%USERPROFILE%\\work", "not a full path"),
        ("{here}/gone", "does not exist"),
        ("{here}/*", "* is not understood"),
        ("{here}/file.txt", "is a file"),
    ],
)
def test_a_directory_that_matches_nothing_is_named(engine, tmp_path, name, entry, warning):
    write(tmp_path, "file.txt", "")
    entry = entry.format(here=tmp_path)
    settings.configure(engine, OWNER, {name: f"{tmp_path}, {entry}"})
    (said,) = settings.entry_warnings(engine, OWNER, name)
    assert entry in said and warning in said


def test_a_shared_folder_that_shares_nothing_is_named(engine, vault):
    write(vault, "Work/Plans/Q3.md", "Ship it.")
    engine.root.announce([""])
    settings.configure(engine, OWNER, {"shared_folders": f"work\\plans, Play, {vault / 'Work'}"})
    missing, full = settings.entry_warnings(engine, OWNER, "shared_folders")
    assert "“Play” shares nothing" in missing and "from the top of the vault" in full


@pytest.mark.parametrize(
    ("written", "entries"),
    [
        (r"""['"D:\私人"', “E:\客户”]""", [r"D:\私人", r"E:\客户"]),
        (r"[D：\私人]", [r"D:\私人"]),
        (r"[D:\私人，E:\客户、~/草稿]", [r"D:\私人", r"E:\客户", "~/草稿"]),
        (r'["D:\notes\temp", "D:\Personal"]', [r"D:\notes\temp", r"D:\Personal"]),
        (r"['D:\合同、发票', 'C:\Acme, Inc', '甲，乙']", [r"D:\合同、发票", r"C:\Acme, Inc", "甲，乙"]),
    ],
)
def test_the_items_of_a_list_property_are_read_as_people_paste_them(written, entries, run, vault):
    run("init")
    replace_in(vault / "Memory/Settings.md", "format: 1\n", f"format: 1\nexcluded_directories: {written}\n")
    assert run("config", "get", "excluded_directories", "--json") == entries


@pytest.mark.parametrize(("typed", "value"), [("是", True), ("开启", True), ("否", False), ("关", False)])
def test_a_switch_takes_chinese_words(typed, value, run):
    run("init")
    run("config", "set", "passive", typed)
    assert run("config", "get", "passive", "--json") is value
