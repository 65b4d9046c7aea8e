import pytest

from tests.helpers import refusal, row, scores, write
from viame_score.formats.survey import labels


def read(text, name="labels.txt", in_files=()):
    return labels.read(write(name, text)).settled(in_files).classes


def test_synonyms_parents_and_comments():
    text = "fish\r\n\r\nCod cod gadus :parent=fish # note\r\n#ray skate\r\n"
    assert read(text) == {"fish": "fish", "cod": "Cod", "gadus": "Cod"}


def test_quotes():
    text = """"sea lion" 'Steller''s' Ross's :parent="eared seal"\n"a \\"b\\" #1"\n"""
    expected = dict.fromkeys(["sea lion", "steller's", "ross's"], "sea lion")
    assert read(text) == expected | {'a "b" #1': 'a "b" #1'}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('cod a\n"ray" a\n"ling" a\n', ["line 3", "quotes"]),
        ('"sea lion\n', ["line 1"]),
        ("# x", ["no class"]),
    ],
)
def test_bad_labels(text, words):
    message = refusal(read, text)
    assert all(word in message for word in ["labels.txt", *words])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.csv", 'sea lion,"Steller, adult",:parent=seal\n#1,,\n'),
        ("l.CSV", "sea lion;Steller, adult\r\n;\r\n#1;\r\n"),
        ("l.json", '[{"id": 3, "name": "sea lion", "synonyms": ["Steller, adult"]}, "#1"]'),
        ("l.json", '{"categories": [{"name": "sea lion", "synonyms": ["Steller, adult"]}, "#1"]}'),
    ],
)
def test_csv_and_json(name, text):
    assert read(text, name) == {"sea lion": "sea lion", "steller, adult": "sea lion", "#1": "#1"}


def test_a_type_hierarchy_lists_children_and_parents():
    text = '{"typeHierarchy": {"cod": "fish", "hake": "fish"}}'
    assert sorted(read(text, "l.json")) == ["cod", "fish", "hake"]


def test_a_line_that_is_a_class_in_the_files_is_one_name():
    text = "Pup\nDead Pup\nsea lion\n"
    assert set(read(text, in_files=["dead pup", "Sea Lion"])) == {"pup", "dead pup", "sea lion"}
    assert read(text, in_files=["lion"])["lion"] == "sea"


@pytest.mark.parametrize("text", ["cod,a\ncod,b\nray,c\n", "a,cod\nb,cod\nc,ray\n"])
def test_a_crosswalk_in_either_order(text):
    assert read(text, "l.csv") == {"cod": "cod", "a": "cod", "b": "cod", "ray": "ray", "c": "ray"}


def test_colons_only_rename():
    truth = [row(1, pairs="sea lion,1"), row(2, x=50, pairs="ray,1")]
    computed = [row(1, pairs="Steller,1"), row(2, x=50, pairs="ray,1")]
    found = scores("prc", computed, truth, labels=write("l.txt", "sea lion: eumetopias, steller"))
    assert found.classes["tp"].to_dict() == {"ray": 1, "sea lion": 1}
