from core import default_models
from tests.support.files import found, write

GERMAN = {
    "miete.txt": "Die Häuser in der Gartenstraße werden im Mai renoviert. Die Miete steigt danach um fünfzig Euro.",
    "urlaub.txt": "Jeder Mitarbeiter hat Anspruch auf dreißig Urlaubstage im Jahr. Resturlaub verfällt im März.",
}


def test_a_german_collection_gets_fitting_models_unasked(quoth, docs):
    assert quoth.ingest(write(docs, GERMAN)).embedded == 2
    assert quoth.status()[0].encoder == default_models.MULTILINGUAL_ENCODER
    assert found(quoth, "Haus") == ["docs/miete.txt"]
    assert found(quoth, "Wie lange darf ich Ferien machen?", mode="dense")[0] == "docs/urlaub.txt"
    assert "Resturlaub verfällt im März." in quoth.ask("Wann verfällt der Resturlaub?").text
    assert quoth.ask("Wer hat die Mona Lisa gemalt?").declined


def test_in_a_mostly_english_collection_each_document_keeps_its_language(quoth, docs):
    english = {f"{number}.txt": f"The pumps of hall {number} are serviced every spring. " * 4 for number in range(6)}
    quoth.ingest(write(docs, english | {"miete.txt": GERMAN["miete.txt"]}))
    assert quoth.status()[0].encoder == default_models.ENCODER
    assert found(quoth, "Häusern") == ["docs/miete.txt"]
    assert len(found(quoth, "servicing")) == 6
    assert "fünfzig Euro" in quoth.ask("Um wie viel steigt die Miete?").text
