import pytest

from engine.errors import InputError
from engine.pack import Pack


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for name, size in {"tables.BLOCK": 7, "streaming.BLOCK": 7, "streaming.IN_MEMORY": 100}.items():
        monkeypatch.setattr(f"engine.{name}", size)


def test_a_stream_gives_what_reading_whole_gives(insurer):
    terms = insurer.terms.sample(frac=1, random_state=0).astype({"miles": object}).reset_index(drop=True)
    terms.loc[3, "miles"], terms.loc[[9, 50], "id"] = "far", None
    insurer.terms = terms
    pack = Pack.open(insurer.save().folder)
    stream, whole = pack.stream_decisions(insurer.decisions), pack.read_decisions(insurer.decisions)
    assert list(stream) == whole
    assert (stream.ids, stream[-1], stream[5:20:3]) == ([row.id for row in whole], whole[-1], whole[5:20:3])


def test_the_notation_is_that_of_the_whole_file_and_not_of_one_block(lender):
    lender.cases = lender.cases.assign(
        debt=["1,250"] * 59 + ["12,5"], income=1, date=["03/04/2027"] * 59 + ["25/04/2027"]
    )
    lender.cases = lender.cases.astype({"late": int, "history": int})
    first = Pack.open(lender.save().folder).stream_decisions(lender.decisions)[0]
    assert (first.facts["debt"], str(first.date)) == (1.25, "2027-04-03")


def test_a_column_that_only_the_last_rows_need_is_missed_at_once(insurer):
    insurer.models["1"] = insurer.fit(insurer.true_price(insurer.reference), ["age", "claims"])
    insurer.terms = insurer.terms.drop(columns="miles").assign(id=range(len(insurer.terms)))
    with pytest.raises(InputError, match="no column “miles”"):
        Pack.open(insurer.save().folder).stream_decisions(insurer.decisions)
