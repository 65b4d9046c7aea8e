import pytest

from tests.helpers import refusal, write
from viame_score.formats.tables import labels


def read(text, name="labels.txt"):
    return labels.read(write(name, text)).classes


def test_synonyms_parents_and_comments():
    text = "fish\r\n\r\nCod cod gadus :parent=fish # note\r\n#ray skate\r\n"
    assert read(text) == {"fish": "fish", "cod": "Cod", "gadus": "Cod"}


def test_quotes():
    text = """"sea lion" 'Steller''s' Ross's :parent="eared seal"\n"a \\"b\\" #1"\n"""
    expected = dict.fromkeys(["sea lion", "steller's", "ross's"], "sea lion")
    assert read(text) == expected | {'a "b" #1': 'a "b" #1'}


@pytest.mark.parametrize(
    ("text", "words"),
    [("Pup\nDead Pup\n", ["line 2", "quotes"]), ('"sea lion\n', ["line 1"]), ("# x", ["no class"])],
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
